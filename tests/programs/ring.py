"""The traffic of ring.c, through mpi4py."""

from mpi4py import MPI

ROUNDS = 10
world = MPI.COMM_WORLD
backwards = world.Split(0, world.size - world.rank)
following = (backwards.rank + 1) % world.size
outgoing, incoming = bytearray(800 * (world.rank + 1)), bytearray(65536)
for tag in range(ROUNDS):
    MPI.Request.Waitall([backwards.Irecv(incoming), backwards.Isend(outgoing, following, tag)])
    backwards.Send(outgoing, MPI.PROC_NULL)
print(f"truth bytes.{world.rank}.{world.size - 1 - following} {ROUNDS * len(outgoing)}\n", end="")
