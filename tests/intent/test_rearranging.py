"""Typed requests to rearrange, in every language, become the right changes."""

import pytest

from flowhand.assistant.handlers.build.rearranging import Rearranging
from flowhand.flows.graph import Graph
from flowhand.guided.questions import Question
from flowhand.intent.rearranging import rearrangement_in
from flowhand.tools.tool import ToolContext
from tests.flows.test_rearranging import OTHER, chain, gather, group, rename

FLOWS = chain(
    OTHER,
    group("g", "o", name="Ends"),
    i={"topic": "a/b"},
    a={"name": "Fan"},
    c={"name": "Fan timer"},
    o={"topic": "temp"},
)
# Tidy, group, subflow, move, rename and ungroup.
SAID = {
    "en-US": "tidy this tab|Group these nodes.|turn these into a subflow|move these to their own tab"
    "|rename topic a/b to c/d everywhere|ungroup these",
    "de": "Räum diesen Tab auf|Gruppiere diese Knoten|Mach aus diesen Knoten einen Subflow"
    "|Verschiebe diese in einen eigenen Tab|Benenne das Topic a/b überall in c/d um|Löse diese Gruppe auf",
    "es-ES": "Ordena esta pestaña|Agrupa estos nodos|Convierte estos nodos en un subflujo"
    "|Mueve estos a su propia pestaña|Renombra el topic a/b a c/d en todas partes|Desagrupa estos nodos",
    "fr": "Range cet onglet|Groupe ces nœuds|Transforme ces nœuds en sous-flux"
    "|Déplace ces nœuds dans leur propre onglet|Renomme le topic a/b en c/d partout|Dégroupe ces nœuds",
    "pt-BR": "Organize esta aba|Agrupe estes nós|Transforme estes nós em um subfluxo"
    "|Mova estes nós para uma aba própria|Renomeie o tópico a/b para c/d em todo lugar|Desagrupe estes nós",
    "ru": "Наведи порядок на этой вкладке|Сгруппируй эти узлы|Преврати эти узлы в подпоток"
    "|Перенеси эти узлы на отдельную вкладку|Переименуй топик a/b в c/d везде|Разгруппируй эти узлы",
    "ja": "このタブを整理して|これらのノードをグループ化して|これらをサブフローにして"
    "|これらを専用のタブに移動して|トピックa/bをすべてc/dに変更して|このグループを解除して",
    "ko": "이 탭을 정리해 줘|이 노드들을 그룹으로 묶어 줘|이 노드들을 서브플로우로 만들어 줘"
    "|이 노드들을 별도 탭으로 옮겨 줘|토픽 a/b를 모두 c/d로 바꿔 줘|이 그룹을 해제해 줘",
    "zh-CN": "整理这个标签页|把这些节点分组|把这些节点做成子流程|把这些节点移到单独的标签页"
    "|把主题a/b全部重命名为c/d|取消这些节点的分组",
    "zh-TW": "整理這個分頁|把這些節點組成群組|把這些節點轉成子流程|把這些節點移到獨立的分頁"
    "|把主題a/b全部重新命名為c/d|取消這些節點的群組",
}


def changes(locales, *said, selected=(), tag="en-US"):
    wanted = rearrangement_in(said[0], [locales.get(tag), *locales])
    context = ToolContext(None, locales.get(tag), "t", selected)
    found = Rearranging(wanted, said, context, Graph(FLOWS)).arguments()["changes"]
    return [each | {"nodeIds": tuple(each["nodeIds"])} if "nodeIds" in each else each for each in found]


@pytest.mark.parametrize("tag", SAID)
def test_each_language_has_each_of_them(locales, tag):
    gathered = [gather(op, "g", name="") for op in ("group", "subflow", "move")]
    expected = [{"op": "tidy"}, *gathered, rename("a/b", "c/d"), {"op": "ungroup", "nodeId": "g"}]
    found = [changes(locales, said, selected=("g",), tag=tag) for said in SAID[tag].split("|")]
    assert found == [[each] for each in expected]


@pytest.mark.parametrize(
    ("said", "selected", "expected"),
    [
        ("group fan timer and the debug node", (), [gather("group", "c", "o", name="")]),
        ('Group "Fan" and "Fan timer" as "Air"', ("i",), [gather("group", "a", "c", name="Air")]),
        ("Could you turn these into a subflow called Fan?", ("a",), [gather("subflow", "a", name="Fan")]),
        ("move Fan to a new tab named Air flow", (), [gather("move", "a", name="Air flow")]),
        ("move these to the Shed tab", ("a",), [gather("move", "a", name="u")]),
        ("group these and tidy the tab", ("a",), [gather("group", "a", name=""), {"op": "tidy"}]),
        ("use c/d instead of a/b everywhere", (), [rename("a/b", "c/d")]),
        ("rename this topic everywhere to c/d", ("i",), [rename("a/b", "c/d")]),
        ("rename the topic temp to heat everywhere", (), [rename("temp", "heat")]),
        ('Bitte das Topic "a/b" in "Halle 2/Tür" umbenennen', (), [rename("a/b", "Halle 2/Tür")]),
    ],
)
def test_nodes_tabs_and_topics_may_be_named(locales, said, selected, expected):
    assert changes(locales, said, selected=selected) == expected


def test_what_is_missing_is_asked_for(locales):
    with pytest.raises(Question):
        changes(locales, "group these nodes")
    assert changes(locales, "group these nodes", "Fan and Fan timer") == [gather("group", "a", "c", name="")]


@pytest.mark.parametrize(
    "said",
    [
        "How do I turn these into a subflow?",
        "Don't tidy this tab",
        "When a/b says ON, move it to the other tab",
        "Group messages by topic",
        "Send ON to zigbee/group/hall",
        "Create a subflow that converts Fahrenheit",
        "Rename the node to Fan",
        "Rename the topic a/b to c/d in this flow",
        "Envía la alerta en un grupo de Telegram",
        "怎麼整理這個流程",
    ],
)
def test_other_requests_are_left_alone(locales, said):
    assert rearrangement_in(said, [locales.english, *locales]) is None
