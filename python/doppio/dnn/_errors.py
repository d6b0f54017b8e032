"""Errors that are both `doppio.Error` and `cv2.error`."""

import functools
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from caffe import Error

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

UNSPECIFIED_ERROR = -2  # OpenCV's code.


def raises_cv2_error(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Lets a script catch the function's `doppio.Error` as `cv2.error` too."""

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **options)
        except Error as error:
            raise _error_of(str(error)) from None

    return wrapper


def _error_of(message: str) -> Error:
    # A script that names cv2.error has imported it. No other needs to wait for that.
    opencv_error = getattr(sys.modules.get("cv2"), "error", None)
    return Error(message) if opencv_error is None else _joint_class(opencv_error)(message)


@functools.cache
def _joint_class(opencv_error: Any) -> type[Error]:
    class error(Error, opencv_error):  # type: ignore[misc]  # noqa: N801, N818
        __qualname__ = "error"
        __module__ = "cv2"
        code = UNSPECIFIED_ERROR

        def __init__(self, message: str) -> None:
            super().__init__(message)
            self.msg = self.err = message

        def __reduce__(self) -> tuple[Any, ...]:
            return _error_of, self.args

    return error
