"""A graph in memory, laid out as PyG's `HeteroData` but in NumPy arrays, since importing PyG takes seconds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from hetlink.schema import EdgeType

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

AnyGraph: TypeAlias = "Graph | HeteroData"


class Store(dict[str, Any]):
    """The values of one kind or relation, which are attributes too. Setting one to None removes it."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if value is None:
            self.pop(name, None)
        else:
            self[name] = value

    @property
    def num_edges(self) -> int:
        return self.edge_index.shape[1]


class Graph:
    """A store for each kind and each relation. Asking for one that is absent adds it.

    A kind has `num_nodes`, and the lists `identifier`, `name` and `synonyms`. A relation has `edge_index`, which is
    [2, n] positions within its two kinds, and `verb`, `symmetric` and `hierarchy`. Either may have `attributes`.
    """

    def __init__(self, stores: Mapping[Any, Mapping[str, Any]] | None = None, **values: Any) -> None:
        self.stores = {key: Store(store) for key, store in (stores or {}).items()}
        self.values = Store(values)  # of the whole graph: `graph_name` and `fingerprint`

    def __getitem__(self, key: str | EdgeType) -> Store:
        if key not in self.stores:
            self.stores[key] = Store()
        return self.stores[key]

    def __copy__(self) -> "Graph":
        """With stores of its own, which share their arrays and lists with this graph's."""
        return Graph(self.stores, **self.values)

    def node_items(self) -> list[tuple[str, Store]]:
        return [(key, store) for key, store in self.stores.items() if isinstance(key, str)]

    def edge_items(self) -> list[tuple[EdgeType, Store]]:
        return [(key, store) for key, store in self.stores.items() if isinstance(key, tuple)]

    @property
    def node_types(self) -> list[str]:
        return [kind for kind, _ in self.node_items()]

    @property
    def edge_types(self) -> list[EdgeType]:
        return [relation for relation, _ in self.edge_items()]

    @property
    def node_stores(self) -> list[Store]:
        return [store for _, store in self.node_items()]

    @property
    def edge_stores(self) -> list[Store]:
        return [store for _, store in self.edge_items()]

    @property
    def num_nodes(self) -> int:
        return sum(store.num_nodes for store in self.node_stores)

    @property
    def num_edges(self) -> int:
        return sum(store.num_edges for store in self.edge_stores)
