"""A dm_env_rpc server that does nothing, with the spaces of cruise. It prints its address."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1 import dm_env_rpc_pb2_grpc, tensor_utils

INPUTS = 19


class Idle(dm_env_rpc_pb2_grpc.EnvironmentServicer):
    def __init__(self, worlds: int) -> None:
        self._values = {1: np.ones((worlds, INPUTS), np.float32), 2: np.ones(worlds, np.float32)}
        self._specs = pb.ActionObservationSpecs(
            actions={1: pb.TensorSpec(name="action", shape=[worlds], dtype=pb.INT32)},
            observations={
                key: pb.TensorSpec(name=name, shape=self._values[key].shape, dtype=pb.FLOAT)
                for key, name in ((1, "observation"), (2, "reward"))
            },
        )

    def Process(self, requests, context):
        for request in requests:
            kind, response = request.WhichOneof("payload"), pb.EnvironmentResponse()
            answer = getattr(response, kind)
            answer.SetInParent()
            if kind == "step":
                answer.state = pb.RUNNING
                for key in request.step.requested_observations:
                    answer.observations[key].CopyFrom(tensor_utils.pack_tensor(self._values[key]))
            elif kind in ("join_world", "reset"):
                answer.specs.CopyFrom(self._specs)
            yield response


if __name__ == "__main__":
    server = grpc.server(ThreadPoolExecutor(2))
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(Idle(int(sys.argv[1])), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    sys.stdin.read()  # until its parent has gone
