from kspfly.v1 import bridge_pb2 as _bridge_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListSessionsRequest(_message.Message):
    __slots__ = ("ended",)
    ENDED_FIELD_NUMBER: _ClassVar[int]
    ended: bool
    def __init__(self, ended: _Optional[bool] = ...) -> None: ...

class ListSessionsResponse(_message.Message):
    __slots__ = ("sessions",)
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[RunningSession]
    def __init__(self, sessions: _Optional[_Iterable[_Union[RunningSession, _Mapping]]] = ...) -> None: ...

class RunningSession(_message.Message):
    __slots__ = ("id", "metadata_json", "steps", "recording_problem", "ended")
    ID_FIELD_NUMBER: _ClassVar[int]
    METADATA_JSON_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    RECORDING_PROBLEM_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    id: str
    metadata_json: str
    steps: int
    recording_problem: str
    ended: bool
    def __init__(self, id: _Optional[str] = ..., metadata_json: _Optional[str] = ..., steps: _Optional[int] = ..., recording_problem: _Optional[str] = ..., ended: _Optional[bool] = ...) -> None: ...

class WatchRequest(_message.Message):
    __slots__ = ("session_id", "world")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    WORLD_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    world: int
    def __init__(self, session_id: _Optional[str] = ..., world: _Optional[int] = ...) -> None: ...

class Frames(_message.Message):
    __slots__ = ("missed", "arrays", "steps")
    class ArraysEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _bridge_pb2.Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_bridge_pb2.Array, _Mapping]] = ...) -> None: ...
    MISSED_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    missed: int
    arrays: _containers.MessageMap[str, _bridge_pb2.Array]
    steps: int
    def __init__(self, missed: _Optional[int] = ..., arrays: _Optional[_Mapping[str, _bridge_pb2.Array]] = ..., steps: _Optional[int] = ...) -> None: ...

class FetchLogRequest(_message.Message):
    __slots__ = ("session_id",)
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    def __init__(self, session_id: _Optional[str] = ...) -> None: ...

class LogChunk(_message.Message):
    __slots__ = ("name", "problem", "data")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    name: str
    problem: str
    data: bytes
    def __init__(self, name: _Optional[str] = ..., problem: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...
