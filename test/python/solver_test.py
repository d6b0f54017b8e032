import gc
import json
import signal

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import caffe
from nets import regression_spec, solver_options


@pytest.mark.parametrize(
    "rule", ["SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam", "AdamW"]
)
def test_a_class_has_its_rule_and_get_solver_finds_it(rule):
    solver_class = getattr(caffe, f"{rule}Solver")
    assert solver_class(solver_options(regression_spec(), type="Adam")).param.type == rule
    assert type(caffe.get_solver(solver_options(regression_spec(), type=rule))) is solver_class


def test_solving_snapshots_and_resuming(tmp_path):
    path = tmp_path / "solver.prototxt"
    options = solver_options(
        regression_spec(), max_iter=20, snapshot=10, test_iter=[1], test_interval=5
    )
    path.write_text(str(options))
    solver = caffe.get_solver(path)
    solver.solve()
    assert solver.iter == solver.param.max_iter == 20
    assert solver.test_nets[0].forward()["loss"] < 1e-4

    resumed = caffe.get_solver(path)
    resumed.solve(tmp_path / "solver_iter_10.solverstate")
    assert_array_equal(resumed.net.params["fit"][0].data, solver.net.params["fit"][0].data)


def test_assigning_to_param_changes_the_run():
    solver = caffe.SGDSolver(solver_options(regression_spec(), snapshot_after_train=False))
    weight = solver.net.params["fit"][0]
    before = weight.data.copy()
    solver.param.base_lr = 0
    assert solver.lr == 0
    solver.step(1)
    assert_array_equal(weight.data, before)

    def end_after_the_third():
        solver.param.max_iter = min(solver.param.max_iter, 3)

    solver.param.max_iter = 100
    solver.add_callback(end_after_the_third, lambda: None)
    solver.solve()
    assert solver.iter == 3


def test_an_option_that_cannot_change_is_refused_and_taken_back():
    solver = caffe.SGDSolver(solver_options(regression_spec()))
    solver.param.type = "Adam"
    with pytest.raises(caffe.Error, match="type cannot change"):
        solver.step(1)
    assert (solver.iter, solver.param.type) == (0, "SGD")
    solver.step(1)


def test_an_update_by_hand():
    solver = caffe.SGDSolver(solver_options(regression_spec()))
    weight = solver.net.params["fit"][0]
    before = weight.data.copy()
    weight.diff[...] = 2
    solver.apply_update()
    assert_allclose(weight.data, before - 2 * solver.lr, atol=1e-6)
    assert solver.iter == 1


def test_callbacks_can_change_gradients():
    solver = caffe.SGDSolver(solver_options(regression_spec()))
    before, starts = solver.net.params["fit"][0].data.copy(), []
    solver.add_callback(lambda: starts.append(solver.iter), solver.net.clear_param_diffs)
    solver.step(2)
    assert starts == [0, 1]
    assert_array_equal(solver.net.params["fit"][0].data, before)


def test_keeping_only_outputs_trains_the_same():
    solvers = [caffe.SGDSolver(solver_options(regression_spec(), random_seed=1)) for _ in range(2)]
    solvers[0].keep_only_outputs()
    solvers[1].net.forward(outputs=["loss"])
    for solver in solvers:
        solver.step(3)
    assert_array_equal(*(solver.net.params["fit"][0].data for solver in solvers))
    assert solvers[1].net.blobs["fit"].data.any()
    with pytest.raises(caffe.Error, match="not among the outputs"):
        _ = solvers[0].net.blobs["fit"].data


def test_a_signal_stops_training_which_can_go_on():
    solver = caffe.SGDSolver(solver_options(regression_spec()))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.step(2**31 - 1)
    finally:
        signal.signal(signal.SIGALRM, previous)
    stopped_at = solver.iter
    solver.step(2)
    assert solver.iter == stopped_at + 2


@pytest.mark.parametrize(("presses", "iterations"), [(1, 3), (2, 2)])
def test_ctrl_c_in_a_callback_waits_for_the_snapshot_unless_repeated(tmp_path, presses, iterations):
    options = solver_options(regression_spec(), max_iter=9, snapshot_prefix=str(tmp_path / "run"))
    solver = caffe.SGDSolver(options)

    def press():
        for _ in range(presses if solver.iter == 2 else 0):
            signal.raise_signal(signal.SIGINT)

    solver.add_callback(press, lambda: None)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.solve()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert solver.iter == iterations
    assert (tmp_path / "run_iter_3.solverstate").exists() == (presses == 1)
    presses = 0
    solver.step(2)
    assert solver.iter == iterations + 2


def test_a_solver_keeps_the_callbacks_of_its_nets():
    solver = caffe.SGDSolver(solver_options(regression_spec(), test_iter=[1], test_interval=1))
    calls = []
    solver.test_nets[0].after_forward(calls.append)
    solver.test_nets.clear()
    gc.collect()
    solver.step(1)
    assert calls == [0, 1, 2]


def test_nets_outlive_their_solver():
    net = caffe.SGDSolver(solver_options(regression_spec())).net
    assert net.forward()["loss"] > 0


def metrics_of(prefix):
    lines = prefix.with_suffix(".metrics.jsonl").read_text().splitlines()
    return [(line["event"], line["iteration"]) for line in map(json.loads, lines)]


def test_steps_and_solving_write_metrics(tmp_path):
    prefix = tmp_path / "run"
    solver = caffe.SGDSolver(
        solver_options(regression_spec(), max_iter=3, snapshot_prefix=str(prefix))
    )
    solver.step(1)
    solver.step(1)
    assert metrics_of(prefix) == [("start", 0), ("train", 0), ("train", 1)]
    solver.solve()
    later = [("end", 2), ("start", 2), ("train", 2), ("snapshot", 3), ("end", 3)]
    assert metrics_of(prefix)[3:] == later


def test_metrics_need_a_prefix_and_write_metrics(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for options in [{}, {"snapshot_prefix": "run", "write_metrics": False}]:
        caffe.SGDSolver(solver_options(regression_spec(), **options)).step(2)
    assert list(tmp_path.iterdir()) == []


def test_metrics_move_no_snapshot_of_an_earlier_run(tmp_path):
    prefix = tmp_path / "run"
    options = solver_options(regression_spec(), max_iter=3, snapshot_prefix=str(prefix))
    caffe.SGDSolver(options).solve()
    files, metrics = set(tmp_path.iterdir()), metrics_of(prefix)
    solver = caffe.SGDSolver(options)
    solver.step(1)
    assert (set(tmp_path.iterdir()), metrics_of(prefix)) == (files, metrics)
    solver.snapshot()
    assert metrics_of(prefix) == [("start", 0), ("train", 0), ("snapshot", 1)]
    assert metrics_of(tmp_path / "run_earlier_1/run") == metrics
