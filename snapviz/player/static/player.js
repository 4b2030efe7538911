// The player: it joins the stage, the controls and the side panel, and keeps the step and the selection.

const REPORT_DELAY_MS = 450;
const MOST_GUESTS = 7;
const CLICKABLE = ["ghost", "witness", "weak", "instrument"];
const FOOT_PX = 12;
const KNOWN_GRAPH = "Compare with the graph known beforehand: a simulation’s own, or the experts’ consensus";
const WHOLE_GRAPH = "Every variable in a free layout, to drag, zoom and search";

const graphChip = (word, title, onclick) =>
  el("button.chip", { title, onclick, "aria-label": `${word} graph` }, word, el("span.spare", {}, " graph"));

class Player {
  constructor(parent) {
    Object.assign(this, { selection: [], withTruth: false, withMatrix: true, withWhole: false, picking: false });
    const on = {
      node: (id, event) => this.clickNode(id, event),
      edge: (pair) => this.select(pair),
      blank: () => this.select([]),
      close: () => this.select([]),
      follow: (item) => this.follow(item),
      pick: () => (this.picking = true),
      hide: (name) => this.trigger("hide", name),
      mark: (mark) => this.trigger("mark", mark),
    };
    this.stage = new Stage(on);
    this.whole = new WholeGraph(on);
    this.panel = new Panel(on);
    this.matrix = new Matrix();
    this.gauge = new Gauge();
    this.truthButton = graphChip("Known", KNOWN_GRAPH, () => this.toggleTruth());
    this.wholeButton = graphChip("Whole", WHOLE_GRAPH, () => this.toggleWhole());
    this.matrixButton = el("button.chip", { onclick: () => this.toggleMatrix() }, "Matrix");
    this.stage.root.append(this.matrix.root, this.matrixButton);
    const fullScreen = iconButton("full", "Full screen", () => this.toggleFullScreen());
    fullScreen.hidden = !document.fullscreenEnabled;
    this.transport = new Transport((step) => this.go(step), this.wholeButton, this.truthButton, fullScreen);
    this.legend = el("ul.legend", { "aria-label": "Legend" });
    this.caption = el("p.caption", { "aria-live": "polite", "aria-atomic": true });
    this.invitation = el("button.invitation.primary", { onclick: () => this.transport.toggle() }, icon("play"), "Watch from the start");
    this.main = el("div.main", {}, this.stage.root, this.whole.root, this.legend,
      el("div.narration", {}, this.caption, this.gauge.root, this.invitation), this.transport.root);
    this.root = el("section.snapviz.player", { tabindex: 0, "aria-label": "The search, step by step" },
      el("div.frame", {}, this.main, this.panel.root),
      el("p.awaited", {}, "The graph appears here as soon as the search has one."));
    this.root.addEventListener("keydown", (event) => this.press(event));
    const overhear = (event) => {
      if (!this.root.isConnected) document.removeEventListener("keydown", overhear);
      else if (this.hasTheFloor(event.target)) this.press(event);
    };
    document.addEventListener("keydown", overhear);
    // After a click, Space should play rather than press that button again; and the invitation hides itself.
    this.root.addEventListener("click", ({ target, detail }) => {
      if (target.closest(".invitation") || (detail && target.closest("button"))) this.root.focus({ preventScroll: true });
    });
    this.transport.speeds.addEventListener("change", ({ target }) => this.pointed === target && this.root.focus({ preventScroll: true }));
    this.root.addEventListener("pointerdown", ({ target }) => (this.pointed = target.closest("select")));
    this.transport.root.addEventListener("click", () => this.reveal(this.main));
    parent.append(this.root);
  }

  // On a narrow screen the parts stand below each other, so what a click changes may be out of view.
  reveal(part) {
    if (getComputedStyle(this.transport.root).position !== "sticky") return;
    part.scrollIntoView({ block: "nearest", behavior: prefersStill() ? "instant" : "smooth" });
  }

  // The host calls this whenever its data or theme change. It moves the player only by giving a new `cue` or `search`.
  // A payload of the same `search` adds the effects to it, and the player plays on. With no payload, it waits for one.
  update({ id, search = id, payload, cue, stopAt, bare = false, height, more, offline, timing, fit, whole, canHide }) {
    this.root.style.setProperty("--height", `${height - 2}px`);
    this.root.classList.toggle("bare", bare);
    this.root.ariaBusy = !payload;
    if (fit) this.fitFirstScreen();
    this.stage.layer.colour = this.whole.view.layer.colour = adoptTheme(this.root);
    if (!payload) return this.transport.pause();
    this.legendKey = null;
    const [fresh, another, at] = [id !== this.id, search !== this.search, this.timeline?.at];
    if (fresh) this.load(id, JSON.parse(payload));
    if (another) this.arrange(search, cue.selection);
    const end = Math.min(stopAt ?? Infinity, this.payload.steps.length - 1);
    const cued = another || cue.number !== this.cue;
    const moved = cued || (!fresh && end !== this.transport.end);
    if (fresh || moved) this.transport.load(this.payload, end);
    if (moved) {
      const step = clamp((cued ? cue.step : null) ?? stopAt ?? this.payload.result, 0, end);
      if (!this.payload.steps[step].phase) this.transport.setGrain(true);
      this.transport.pause();
      this.seek(step);
    } else if (fresh) this.seek(Math.min(at, end), this.item);
    const answered = this.key in more && !(this.key in this.payload.explanations);
    Object.assign(this.payload.explanations, more);
    Object.assign(this, { cue: cue.number, offline, packed: whole });
    this.wholeButton.hidden = bare || (offline && !whole);
    this.panel.canHide = canHide;
    if (fresh || answered) this.explain();
    this.panel.offerTiming(timing);
    this.draw(false);
    if (moved) this.timer = clearTimeout(this.timer);
    if (this.withWhole && (whole || moved || fresh)) this.fetchWhole();
  }

  // Keep --above at the room that the host takes above the player, so that the player ends with the first screen.
  fitFirstScreen() {
    if (this.fitter) return;
    const around = [];
    for (let node = this.root.getRootNode().host; node; node = node.parentElement) around.push(node);
    this.fitter = new ResizeObserver(() => requestAnimationFrame(() => {
      if (!this.root.isConnected) return this.fitter.disconnect();
      const top = around.reduce((sum, node) => sum + node.scrollTop, this.root.getBoundingClientRect().top);
      this.root.style.setProperty("--above", `${Math.ceil(top) + FOOT_PX}px`);
    }));
    for (const node of around) this.fitter.observe(node);
  }

  load(id, payload) {
    Object.assign(this, { id, payload, timeline: new Timeline(payload), placed: payload.nodes.map((node) => node.id) });
    this.withTruth &&= !!payload.truth;
    this.whole.forget();
    this.panel.load(payload, this.timeline);
  }

  arrange(search, selected) {
    const { nodes, names } = this.payload;
    Object.assign(this, { search, selection: this.idsOf(selected) });
    this.stage.resetZoom();
    this.stage.setNodes(nodes, nodes.length < names.length);
  }

  get key() {
    return this.selection.length === 2 ? pairKey(...this.selection) : String(this.selection);
  }

  idsOf(names) {
    const ids = names.map((name) => this.payload.names.indexOf(name));
    return ids.includes(-1) ? [] : ids;
  }

  seek(step, item = null) {
    this.item = item;
    this.timeline.seek(step);
    this.transport.show(step);
    this.panel.unlight();
  }

  go(step, item) {
    this.seek(step, item);
    this.draw(true);
    this.tell();
  }

  follow(item) {
    this.transport.pause();
    this.go(Math.min(item.step, this.transport.end), item);
    this.reveal(this.main);
  }

  draw(animate) {
    const { payload, timeline, item, withWhole } = this;
    const step = payload.steps[timeline.at];
    const focus = item?.focus ?? step.focus ?? {};
    this.stage.root.hidden = withWhole;
    this.whole.root.hidden = !withWhole;
    this.wholeButton.setAttribute("aria-pressed", withWhole);
    const legend = withWhole ? this.whole.draw(timeline.at, focus, this.selection, this.withTruth) : this.drawLayers(step, focus, animate);
    if (!this.root.matches(".bare")) for (const entry of legend) entry.label += CLICKABLE.includes(entry.role) ? ": click it" : "";
    const legendKey = JSON.stringify(legend);
    if (legendKey !== this.legendKey) drawLegend(this.legend, legend, this.stage.layer.colour);
    this.legendKey = legendKey;

    this.narrate(unbroken(item?.text ?? step.text), this.withTruth && step.mistake);
    this.gauge.root.hidden = focus.p === undefined;
    if (focus.p !== undefined) this.gauge.show(focus.p, payload.alpha);
    this.invitation.hidden = timeline.at !== payload.result || focus.p !== undefined;
    this.truthButton.hidden = !payload.truth;
    this.truthButton.setAttribute("aria-pressed", this.withTruth);
    this.panel.showStep(step);
    this.root.dataset.step = timeline.at;
  }

  // Draw the step in the layered picture, and return its legend.
  drawLayers(step, focus, animate) {
    const { payload, timeline, stage, item } = this;
    const scene = composeScene(payload, timeline, focus, this.selection, this.withTruth);
    const ghosts = payload.ghosts.filter(({ id }) => scene.ghosts.includes(id));
    const named = new Set([...scene.mentioned, ...ghosts.flatMap(({ members }) => members)]);
    const guests = [...named].filter((id) => id < payload.names.length && !stage.nodes.has(id)).slice(0, MOST_GUESTS);
    const asNode = (id) => ({ id, name: payload.names[id], label: payload.labels[id] ?? payload.names[id] });
    stage.setGuests([...guests.map(asNode), ...ghosts], scene.edges);

    const hasMatrix = !!step.matrix && !item;
    const asMatrix = hasMatrix && this.withMatrix;
    this.matrix.root.hidden = !asMatrix;
    this.matrixButton.hidden = !hasMatrix;
    this.matrixButton.setAttribute("aria-pressed", this.withMatrix);
    stage.labels.hidden = asMatrix;
    if (asMatrix) this.matrix.show(step.matrix, stage.layer.colour);
    stage.show(asMatrix ? { ...scene, edges: new Map(), animate: false } : { ...scene, animate });

    const legend = asMatrix ? [] : legendOf(payload, scene, [...this.placed, ...guests, ...scene.ghosts]);
    const shown = this.placed.filter((id) => !isOut(timeline.states[id])).length;
    if (!asMatrix && shown < step.counts[0]) legend.push({ label: `${shown} of ${figure(step.counts[0])} variables shown` });
    return legend;
  }

  // Screen readers speak the caption whenever it is rewritten, so leave it alone if it is unchanged.
  narrate(text, mistake) {
    const ending = mistake ? ` ${mistake}` : "";
    if (this.caption.textContent !== text + ending) this.caption.replaceChildren(text, el("mark", {}, ending));
  }

  clickNode(id, event) {
    const [first, second] = this.selection;
    const pairs = (event.shiftKey || this.picking) && first !== undefined && first !== id;
    if (first === id && second === undefined && this.evidence === this.evidenceHere()) this.select([]);
    else this.select(pairs ? [first, id] : [id]);
  }

  // What this step has to say about the selection, as about a witness.
  evidenceHere() {
    return this.payload.steps[this.timeline.at].evidence?.[this.key];
  }

  select(ids) {
    const ghost = ids.find((id) => id >= this.payload.names.length);
    if (ghost !== undefined) ids = [ghost];
    if (!ids.length && !this.selection.length && this.panel.explanation.hidden) return;
    const inPanel = this.panel.root.matches(":focus-within");
    Object.assign(this, { selection: ids, picking: false, item: null });
    this.explain(false);
    if (inPanel) this.root.focus({ preventScroll: true });
    if (ids.length) this.reveal(this.panel.explanation.querySelector("p"));
    this.draw(true);
    this.tell(0);
  }

  explain(truthByDefault = this.withTruth) {
    const { payload, selection } = this;
    this.evidence = this.evidenceHere();
    let explanation = selection.length ? this.evidence ?? payload.explanations[this.key] ?? sketchOf(payload, selection, this.offline) : null;
    const blame = this.withTruth && payload.truth.blame[this.key];
    if (blame) explanation = { ...explanation, items: [{ ...blame, mistake: true }, ...explanation.items] };
    this.panel.showExplanation(explanation ?? (truthByDefault ? payload.truth.explanation : null), (selection.length === 1 && payload.names[selection[0]]) ?? false);
  }

  // Tell the host once the stepping rests, so that no step waits for it.
  tell(delay = REPORT_DELAY_MS) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const selection = this.selection.flatMap((id) => this.payload.names[id] ?? []);
      const step = this.timeline.at === this.payload.result ? null : this.timeline.at;
      const wants = this.withWhole && !this.whole.packed;
      if (this.root.isConnected) this.report("view", { search: this.search, cue: this.cue, step, selection, wants });
    }, delay);
  }

  toggleTruth() {
    this.withTruth = !this.withTruth && !!this.payload.truth;
    if (this.withTruth && !this.payload.truth.blame[this.key]) this.selection = [];
    this.explain();
    this.draw(true);
    this.tell();
  }

  toggleWhole() {
    this.withWhole = !this.withWhole && !this.wholeButton.hidden;
    this.draw(false);
    if (this.withWhole) this.fetchWhole();
  }

  // The host sends the whole graph only while the player says that it wants it.
  async fetchWhole() {
    if (this.whole.packed) return;
    if (!this.packed) return this.tell(0);
    await this.whole.load(this.packed, this.payload);
    this.draw(false);
    this.tell();
  }

  toggleMatrix() {
    this.withMatrix = !this.withMatrix;
    this.draw(false);
  }

  toggleFullScreen() {
    if (this.root.matches(":fullscreen")) document.exitFullscreen();
    else if (document.fullscreenEnabled) this.root.requestFullscreen();
  }

  // Whether the focus is on nothing but the page around the player, and the player's middle is on the screen.
  hasTheFloor(focused) {
    const { top, bottom } = this.root.getBoundingClientRect();
    const middle = (top + bottom) / 2;
    const holder = (this.root.getRootNode().host ?? this.root).parentElement;
    return focused.contains(holder) && middle > 0 && middle < innerHeight;
  }

  press(event) {
    this.pointed = null;
    const typing = event.target.matches("input[type=search]");
    const pressing = event.key === " " && event.target.matches("button, select, summary");
    if (this.root.ariaBusy === "true" || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    const own = { f: () => this.toggleFullScreen(), t: () => this.toggleTruth(), w: () => this.toggleWhole(), Escape: () => this.select([]) };
    const action = { ...this.transport.keys(), ...own }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}
