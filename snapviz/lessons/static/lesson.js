// A lesson's screen: words, a question, the true graph and the player. The app and the offline page both show it.

class LessonView {
  // `answered(chosen)` hears of each answer, or of null when one is taken back; `stepped(step)` of the player's rests.
  constructor(parent) {
    [this.words, this.rest, this.pictures] = ["words", "rest", "pictures"].map((name) => el(`div.${name}`));
    this.root = el("div.snapviz.lesson", {}, el("div.screen", {}, this.words, this.pictures, this.rest));
    parent.append(this.root);
    this.truth = new StillGraph(this.pictures);
    this.truth.root.prepend(el("p.corner", {}, "The true graph"));
    this.player = new Player(this.pictures);
    this.player.report = (_, { step }) => this.stepped?.(step !== null && step < this.stop.step ? step : null);
  }

  // An answer that is given here shows at once, so the host's counts only when it changes.
  update({ place, screen, scene, answer, step }) {
    adoptTheme(this.root);
    const turned = place !== this.place;
    if (turned || JSON.stringify(answer) !== this.hostAnswer) {
      const known = !turned && JSON.stringify(answer) === JSON.stringify(this.answer);
      Object.assign(this, { place, screen, scene, answer, hostAnswer: JSON.stringify(answer) });
      if (!known) return this.show(step);
    }
    this.showPictures();
  }

  give(answer) {
    this.answer = answer;
    this.show(null);
    this.rest.querySelector("[role=status], input, button").focus();
    this.answered(answer);
  }

  show(step) {
    const { title, text, notes, question, moral, table, waiting, done } = this.screen;
    const open = question && !this.answer;
    this.words.replaceChildren(el("h3", {}, title), ...this.prose(text), ...notes.map((note) => el("p", {}, note)));
    const asked = question && el("div.question", {}, el("p", {}, el("b", {}, "Predict. "), question.prompt),
      ...(open ? this.choices(question) : this.feedback(question)));
    this.rest.replaceChildren(...[asked, ...(open ? [] : [...this.prose(moral), table && tableOf(table)])].filter(Boolean));

    // The player rests on a step of the lesson's own, which points at what the screen is about.
    this.stop = open ? waiting : done;
    const payload = JSON.parse(this.scene);
    const [before, resting] = [this.stop.step - 1, this.stop.step].map((at) => payload.steps[at]);
    payload.steps[this.stop.step] = open
      ? { ...before, edges: [], states: [], focus: {}, mistake: "", phase: before.phase || resting.phase, ...this.stop.frame }
      : { ...resting, ...this.stop.frame };
    if (open) payload.used = [];
    this.showings = (this.showings ?? 0) + 1;
    this.run = { id: this.showings, payload: JSON.stringify(payload), cue: { number: 0, step, selection: [] } };
    this.showPictures();
  }

  showPictures() {
    const { truth, step } = this.stop;
    this.truth.root.hidden = !truth;
    if (truth) this.truth.update({ picture: truth, editable: false });
    this.player.update({ ...this.run, stopAt: step, bare: true, more: {}, offline: true });
    this.player.fitFirstScreen.call(this);
  }

  // Paragraphs, lists and **bold**. A path stays on one line, and ▶ is a button that does what it says.
  prose(text) {
    const play = () => {
      this.player.root.scrollIntoView({ block: "nearest" });
      this.player.transport.toggle();
    };
    const spans = (line) => joined(line).split(/(\*\*.+?\*\*|▶)/).map((part, i) => {
      if (part === "▶") return el("button.tool.primary", { "aria-label": "Play the search so far", onclick: play }, icon("play"));
      return i % 2 ? el("b", {}, part.slice(2, -2)) : part;
    });
    return text.split("\n\n").filter(Boolean).map((block) => (block.startsWith("- ")
      ? el("ul", {}, ...block.split("\n").map((line) => el("li", {}, ...spans(line.slice(2)))))
      : el("p", {}, ...spans(block))));
  }

  choices({ options, several }) {
    if (!several) return options.map(({ label }, i) => el("button.choice", { onclick: () => this.give([i]) }, label));
    const boxes = options.map(() => el("input", { type: "checkbox" }));
    const onclick = () => this.give([...boxes.keys()].filter((i) => boxes[i].checked));
    return [
      el("div.boxes", {}, ...options.map(({ label }, i) => el("label", {}, boxes[i], label))),
      el("button.check.primary", { onclick }, "Check"),
    ];
  }

  // Say why each wrong choice is wrong, and why each right one is right. If there is neither, tell the first.
  feedback({ options }) {
    const right = options.filter((option) => option.right);
    const wrong = this.answer.map((i) => options[i]).filter((option) => !option.right);
    const correct = !wrong.length && this.answer.length === right.length;
    const named = new Intl.ListFormat("en-GB").format(right.map(({ label }) => label)) || "none";
    const reasons = new Set((wrong.length + right.length ? [...wrong, ...right] : [options[0]]).map(({ why }) => why));
    return [
      el(`p.${correct ? "correct" : "mistaken"}`, { role: "status", tabindex: -1 },
        el("b", {}, correct ? "Right:" : "Not quite."), `${correct ? "" : " The answer is"} “${named}”.`),
      ...[...reasons].map((why) => el("p", {}, joined(why))),
      el("button.again", { onclick: () => this.give(null) }, "Ask me again"),
    ];
  }
}

const joined = (text) => unbroken(text).replace(/ ([→←↔–]) /g, "\u00a0$1\u2060\u00a0");

function tableOf({ columns, data }) {
  const row = (tag, cells) => el("tr", {}, ...cells.map((cell) => el(tag, {}, cell)));
  return el("div.figures", {}, el("table", {}, el("thead", {}, row("th", columns)), el("tbody", {}, ...data.map((cells) => row("td", cells)))));
}

// With no server, the address holds the screen, and each entry of the browser's history holds the answers.
function turnPages(parent, { screens, scenes }) {
  const position = () => clamp((parseInt(location.hash.slice(1), 10) || 1) - 1, 0, screens.length - 1);
  const answers = history.state ?? {};
  const go = (by) => {
    history.pushState(answers, "", `#${position() + 1 + by}`);
    show();
  };
  const turn = (label, by) => el("button.choice", { onclick: () => go(by) }, label);
  const [count, previous, next] = [el("span", { "aria-live": "polite" }), turn("Previous", -1), turn("Next", 1)];
  const turning = el("nav.snapviz.turning", {}, count, previous, next);
  parent.append(turning);
  const view = new LessonView(parent);
  const show = () => {
    const [place, screen] = [position(), screens[position()]];
    const asked = screens.filter(({ question }) => question).length;
    const given = Object.values(answers).filter(Boolean).length;
    count.textContent = `${place + 1} of ${screens.length}${asked ? ` · ${given}\u00a0of\u00a0${asked}\u00a0answered` : ""}`;
    [previous.disabled, next.disabled] = [place === 0, place === screens.length - 1];
    next.classList.toggle("primary", !next.disabled && (!screen.question || !!answers[place]));
    history.replaceState(answers, "");
    adoptTheme(turning);
    view.update({ place, screen, scene: scenes[screen.scene], answer: answers[place] ?? null, step: null });
  };
  view.answered = (answer) => {
    answers[view.place] = answer;
    show();
  };
  addEventListener("hashchange", show);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
  show();
}

const views = new WeakMap();

export default function mount({ parentElement, data, setStateValue, setTriggerValue }) {
  if (data.screens) return turnPages(parentElement, data);
  if (!parentElement.isConnected) return;
  if (!views.has(parentElement)) views.set(parentElement, new LessonView(parentElement));
  const view = views.get(parentElement);
  view.answered = (chosen) => setTriggerValue("answer", { place: view.place, chosen });
  view.stepped = (step) => setStateValue("rest", { place: view.place, answered: !!view.answer, step });
  view.update(data);
}
