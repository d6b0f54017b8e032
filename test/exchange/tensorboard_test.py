"""A run's events, as TensorBoard's own reader loads them."""

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

# The loss is the one weight, which falls from 1 by 0.125 a step.
SOLVER = """base_lr: 0.125 lr_policy: "fixed" max_iter: 4 test_iter: 1 test_interval: 2 snapshot: 2
net_param {
  layer { type: "DummyData" top: "x"
          dummy_data_param { shape { dim: [1, 1] } data_filler { value: 1 } } }
  layer { name: "line" type: "InnerProduct" bottom: "x" top: "loss" loss_weight: 1
          inner_product_param { num_output: 1 bias_term: false weight_filler { value: 1 } } } }"""


def test_has_each_value_once_after_resuming(doppio):
    solver = doppio.folder / "run.prototxt"
    solver.write_text(SOLVER)
    doppio.run("train", f"--solver={solver}")
    doppio.run("train", f"--solver={solver}", f"--snapshot={doppio.folder}/run_iter_2")
    events = EventAccumulator(str(doppio.folder / "run.tensorboard")).Reload()

    def points(tag):
        return [(point.step, point.value) for point in events.Scalars(tag)]

    assert points("train/loss") == [(0, 1), (1, 0.875), (2, 0.75), (3, 0.625)]
    assert points("test/loss") == [(0, 1), (2, 0.75), (4, 0.5)]
