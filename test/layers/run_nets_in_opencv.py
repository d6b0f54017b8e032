"""Runs nets in OpenCV: run_nets_in_opencv.py STEM...

Each STEM.prototxt takes the arrays of STEM.npz by name. Its output goes to STEM.npy.
"""

import sys

import cv2
import numpy as np

for stem in sys.argv[1:]:
    net = cv2.dnn.readNetFromCaffe(f"{stem}.prototxt")
    for name, values in np.load(f"{stem}.npz").items():
        net.setInput(values, name)
    np.save(f"{stem}.npy", net.forward("y"))
