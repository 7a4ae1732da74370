"""The errors that a kRPC server sends."""

from krpc.schema import KRPC_pb2 as schema

INVALID_OPERATION = "InvalidOperationException"
ARGUMENT = "ArgumentException"
ARGUMENT_NULL = "ArgumentNullException"
NULL_REFERENCE = "NullReferenceException"
DESTROYED = "ObjectDestroyedException"
NOT_LOADED = "ObjectNotLoadedException"

# The version in which each was first declared.
DECLARED = {
    INVALID_OPERATION: "0.5.4",
    ARGUMENT: "0.5.4",
    ARGUMENT_NULL: "0.5.4",
    NULL_REFERENCE: "0.7.0",
    DESTROYED: "0.7.0",
    NOT_LOADED: "0.7.0",
}


class CallError(Exception):
    def __init__(self, description: str, name: str = "") -> None:
        super().__init__(description)
        self.name = name

    def message(self, version: str) -> schema.Error:
        """An exception that the version does not declare goes without its name."""
        if self.name and DECLARED[self.name] <= version:
            return schema.Error(service="KRPC", name=self.name, description=str(self))
        return schema.Error(description=str(self))


def null_reference(name: str = NULL_REFERENCE) -> CallError:
    return CallError("Object reference not set to an instance of an object", name)
