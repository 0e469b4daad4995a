from rolebound.stores import MemoryStore
from rolebound.testing.contracts import StoreContract


class TestContract(StoreContract):
    def make_store(self, folder):
        return MemoryStore()
