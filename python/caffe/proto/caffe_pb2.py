"""The messages of caffe.proto.

Code from protoc works only with some versions of protobuf. So the classes are made here, by
whichever version is installed, from the schema inside the library. They have a pool of their own,
as other packages bring their own copies of Caffe's messages.
"""

from typing import TYPE_CHECKING, Any

# Scripts use text_format after importing no more than this module.
from google.protobuf import descriptor_pool, text_format  # noqa: F401
from google.protobuf.internal import builder

from caffe import _native, _plugins

_plugins.load()  # Their options become fields of these messages.
DESCRIPTOR = descriptor_pool.DescriptorPool().AddSerializedFile(_native.schema())
builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())

if TYPE_CHECKING:  # An installed package has protoc's stub beside this file.

    def __getattr__(name: str) -> Any: ...
