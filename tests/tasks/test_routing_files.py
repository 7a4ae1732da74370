import pytest

from kspfly import InputError
from kspfly.tasks.routing.map_files import read_map

NODES, EDGES = "id,x,y\n0,0,0\n1,1020.5,0\n2,20.5,-20\n3,90,90\n", "from,to\n0,1\n1,2\n3,2\n"


def read(folder, nodes=NODES, edges=EDGES):
    (folder / "node.csv").write_bytes(nodes.encode())
    (folder / "edge.csv").write_bytes(edges.encode())
    return read_map(folder)


def each_line(change):
    return lambda text: "".join(f"{change(*line)}\n" for line in enumerate(text.splitlines()))


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ", ").replace("\n", ", 0, 1\n").rstrip(),
        lambda text: text.replace(",", ";").replace(".", ",") + ";;\n\n",
        lambda text: text.replace(",", "\t").replace("1020", "1,020"),
        lambda text: text.replace("1020.5", '"1,020.5"'),
        lambda text: text.replace(",", ";").replace(".", ",").replace("1020", "1.020"),
        lambda text: text.partition("\n")[2],
        lambda text: "My map, 2024, 5, 7\n\n" + text,
        lambda text: "My map\n" + text.replace(",", ";").replace("\n", "\n-;m\n", 1),
        lambda text: text.replace("id,x,y", "Nr.,Ost,Nord").replace("from,to", "von,nach"),
        each_line(lambda _, line: '"' + line.replace(",", '","') + '"'),
        each_line(lambda at, line: f"{at - 1 if at else ''},{line}"),  # pandas' index
        each_line(lambda at, line: f"{at or 'edge_id'},{line}"),
        each_line(lambda _, line: ",".join(reversed(line.upper().split(",")))),
    ],
)
def test_a_map_reads_as_people_save_it(tmp_path, as_saved):
    found = read(tmp_path, as_saved(NODES), as_saved(EDGES))
    assert found.nodes == [(0, 0), (1020.5, 0), (20.5, -20), (90, 90)]
    assert found.edges == [(0, 1), (1, 2), (3, 2)]


def test_columns_are_known_by_their_other_names(tmp_path):
    nodes = ",Latitude,Longitude (°)\n0,35.001,139\n1,35,139.002\n"
    found = read(tmp_path, nodes, "length,target_id,Source node\n5.5,0,1\n")
    assert found.nodes == [(13_900_000, 3_500_100), (13_900_200, 3_500_000)]
    assert found.edges == [(1, 0)]


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        ('id,x,y\n0,0,0\n1,"1,001",0\n', "0,1", "line 3: '1,001' could be 1.001 or 1001"),
        ("id;x;y\n0;0;0\n1;1.001;0\n", "0,1", "line 3: '1.001' could be 1.001 or 1001"),
        ("id;x;y\n0;0;0,5\n1;20.5;0\n", "0,1", "'20.5' has a decimal point, but '0,5'"),
        ("id,x,y\n0,0,0\n1,20,5,0\n", "0,1", "line 3 has more cells than the 3 headings"),
        ("id,x,x,y\n0,0,1,0\n1,20,5,0\n", "0,1", "both 'x' and 'x' could be the column x"),
        ("0,0,0,0\n1,1,20,5\n", "0,1", "it has 4 columns and no headings"),
        ("x,y\n0,0\n20,0\n", "0,1", "no lines with numbers for id, x, y"),
        (NODES, "a,b,c\n1,0,1\n2,1,2\n", "where to find from and to"),
        ("0,far,0\n1,20,0\n", "0,1", "line 1: expected a number for x"),
        ("id,x,y\n0,0,0\n1,1,0\n2,1,3\n", "0,1\n1,2", "the nodes are too close"),
        ("id,x,y\n0,0,0\n1,3,0\n2,6,0\n", "0,1\n1,2", "the nodes are too close"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, nodes, edges, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, nodes, edges)
