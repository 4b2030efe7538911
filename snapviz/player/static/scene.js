// What to draw at a step: the graph as it stands, the focus on top of it and, on request, the truth.

const NODE_ROLES = {
  target: "target",
  out: "dropped",
  used: "dropped, but adjusted for",
  recalled: "brought back",
  tested: "being tested",
  given: "held fixed",
  lost: "dropped by mistake",
};

const EDGE_PENS = {
  cut: "removed",
  leaving: "removed",
  absent: "no edge",
  blanket: "helps to predict",
  right: "agrees",
  extra: "not in the known graph",
  turned: "opposite arrowhead",
  missed: "missed",
  unseen: "lost with its variable",
};

function composeScene(payload, timeline, focus, selection, withTruth) {
  const { pair = [], given = [], nodes = [], collider, edges: lit = [] } = focus;
  const { states } = timeline;
  const truth = withTruth ? payload.truth : null;
  const used = new Set(timeline.at === payload.steps.length - 1 ? payload.used : []);
  const describe = (id) => {
    const roles = Object.entries({
      target: payload.targets.includes(id),
      out: isOut(states[id]) && !used.has(id),
      used: used.has(id),
      recalled: states[id] === RECALLED,
      lost: isOut(states[id]) && truth?.needed.includes(id),
      tested: pair.includes(id),
      given: given.includes(id),
      lit: nodes.includes(id) || collider === id,
      collider: collider === id,
      selected: selection.includes(id),
    }).flatMap(([role, holds]) => (holds ? [role] : []));
    return { roles, note: roles.flatMap((role) => NODE_ROLES[role] ?? []).join(", ") };
  };

  const edges = new Map();
  for (const [key, edge] of timeline.edges) edges.set(key, { ...edge, pen: truth ? "extra" : usualPen(edge.code) });
  for (const [a, b, code] of truth?.edges ?? []) {
    const found = edges.get(pairKey(a, b));
    if (found) found.pen = found.code & ~code ? "turned" : "right";
    else if ([a, b].every((id) => !isOut(states[id]) || truth.needed.includes(id))) {
      edges.set(pairKey(a, b), { a, b, code, pen: isOut(states[a]) || isOut(states[b]) ? "unseen" : "missed" });
    }
  }
  for (const [a, b, code, pen] of lit) {
    const standing = code ?? timeline.edges.get(pairKey(a, b))?.code;
    if (!truth || pen !== "leaving") edges.set(pairKey(a, b), { a, b, code: standing ?? LINE, pen: standing ? pen : "absent" });
  }
  const chosen = selection.length === 2 && !lit.length && pairKey(...selection);
  if (chosen) {
    const [a, b] = selection.toSorted((one, other) => one - other);
    edges.set(chosen, { a, b, code: LINE, ...edges.get(chosen), pen: timeline.edges.has(chosen) ? "lit" : "absent" });
  }

  const mentioned = new Set([...pair, ...given, ...nodes, ...selection, ...lit.flatMap(([a, b]) => [a, b])]);
  const hushed = lit.some((edge) => edge[3] !== "leaving");
  return { describe, edges, hushed, mentioned };
}

// Name only what is on the screen.
function legendOf(payload, scene, shown) {
  const roles = new Set(shown.flatMap((id) => scene.describe(id).roles));
  const [pens, codes] = [new Set(), new Set()];
  for (const { pen, code } of scene.edges.values()) {
    pens.add(pen);
    if (pen === usualPen(code)) codes.add(code === (LINE | HEAD_AT_A) ? LINE | HEAD_AT_B : code);
  }
  return [
    ...Object.entries(NODE_ROLES).flatMap(([role, label]) => (roles.has(role) ? [{ role, label }] : [])),
    ...payload.legend.filter(({ code }) => codes.has(code)),
    ...Object.entries(EDGE_PENS).flatMap(([pen, label]) => (pens.has(pen) ? [{ pen, label, code: LINE }] : [])),
  ];
}
