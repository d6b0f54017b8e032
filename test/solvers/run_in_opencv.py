"""Runs a Caffe model in OpenCV: run_in_opencv.py PROTOTXT CAFFEMODEL INPUT.npy OUTPUT.npy"""

import sys

import cv2
import numpy as np

prototxt, caffemodel, input_path, output_path = sys.argv[1:]
net = cv2.dnn.readNetFromCaffe(prototxt, caffemodel)
net.setInput(np.load(input_path))
np.save(output_path, net.forward())
