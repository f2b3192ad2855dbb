// The review panel: a finding with its buttons, or why there is none.

import { PAGES, withQuery } from "../lib/api.js";
import { $, badge, button, fill, h, keyButton, shortcut } from "../lib/dom.js";
import { count, percent, words } from "../lib/format.js";
import { STATES } from "../lib/states.js";
import { filters } from "../map/filters.js";
import { awaitsOthers, isMine } from "./findings.js";

export const MOST_ALTERNATIVES = 5;

const TOO_HARD = "This was marked as too hard.";
/** By the number of opinions that a finding has. */
const STAGES = [
  null,
  "Second review. The first verdict stays hidden until you have given yours.",
  "Two reviewers disagree. Your verdict settles it.",
];

/** Fill the panel. The focus stays on the control that had it. */
export function showPanel(content, actions = []) {
  const panel = $(".panel");
  const nameOf = (control) => control.ariaLabel ?? control.textContent;
  const focused = panel.contains(document.activeElement) && nameOf(document.activeElement);
  fill($("#finding"), content);
  fill($("#actions"), actions);
  if (focused)
    [...panel.querySelectorAll("button, select, input")].find((each) => nameOf(each) === focused)?.focus();
}

function notice(finding, keys) {
  const say = (text) => h("p.notice", { role: "status" }, text);
  if (finding.state !== "open")
    return say(`${STATES[finding.state].label}. It needs no more review.`);
  if (awaitsOthers(finding)) return say("You have given your opinion. It waits for another.");
  if (!isMine(finding)) return say(`${finding.lock.username} is reviewing this finding.`);
  if (finding.stale) return say("The map has changed here. A new proposal is being made…");
  if (!finding.proposals.length)
    return say(`No mend was found.${keys.e ? " Press E to make one yourself." : ""}`);
  const text = finding.notice ?? (finding.hard ? TOO_HARD : STAGES[finding.opinions]);
  return text && say(text);
}

function alternatives(proposals, chosen, keys) {
  const option = ({ label, confidence }, index) => {
    const choice = keyButton(`${index + 1}`, label, keys[index + 1]);
    choice.append(h("small", {}, percent(confidence)));
    return Object.assign(choice, { ariaPressed: index === chosen });
  };
  const legend = h("legend.eyebrow", {}, proposals.length > 1 ? "Alternatives" : "Proposal");
  return h("fieldset.options", {}, legend, proposals.slice(0, MOST_ALTERNATIVES).map(option));
}

/** `keys` holds what can be done now; the buttons do the same. */
export function showFinding(finding, { chosen, evidence, thread, keys }) {
  const { confidence, proposals, network, sort } = finding;
  const tone = confidence >= 0.85 ? "high" : confidence >= 0.5 ? "middle" : "low";
  const action = (key, label, style) => shortcut(keys, key, label, style);
  const kind = words(sort) + (network === "paths" ? " · path" : "");
  const content = [
    h(
      "div.spread",
      {},
      h("span.eyebrow", {}, kind),
      badge(`${percent(confidence)} confident`, tone),
    ),
    h("h1", {}, finding.title),
    h("p", {}, finding.reason),
    notice(finding, keys),
    ...(isMine(finding) ? [proposals.length > 0 && alternatives(proposals, chosen, keys), evidence] : []),
    thread,
  ];
  const verdicts = () => [
    action("a", "Accept", ".primary.main"),
    action("e", "Edit", ".second"),
    action("d", "Reject", ".second"),
    action("w", "Skip", ".minor.narrow"),
    action("x", "Already fixed", ".minor.broad"),
    action("h", "Too hard", ".minor"),
  ];
  showPanel(content, isMine(finding) ? verdicts() : [action("w", "Next finding", ".primary.wide")]);
}

/** The same message again leaves the panel alone, so that its buttons stay under the pointer. */
export function showMessage(title, text, ...actions) {
  const message = h("div.empty", {}, h("h1", {}, title), h("p", {}, text), actions);
  if (!message.isEqualNode($("#finding > .empty"))) showPanel([message]);
}

/** Say why there is nothing to review, and what to do next. */
export function showEmpty({ open, done, skipped, waiting, hard }, { running, revisit }) {
  const link = (page, label, style = "") =>
    h(`a.button${style}`, { href: `${PAGES}/${page}/` }, label);
  if (running) {
    showMessage("Looking for faults", "Findings will appear here as soon as they are ready.");
  } else if (skipped) {
    showMessage(
      "Only skipped findings are left",
      `You skipped ${count(skipped, "finding")}.`,
      button("Look at them again", revisit, ".primary"),
    );
  } else if (open) {
    const why = [
      waiting && `${count(waiting, "finding waits", "findings wait")} for somebody else's opinion.`,
      hard && `${count(hard, "finding is", "findings are")} marked as too hard.`,
      open > waiting + hard && "Others are with other reviewers, or are being proposed again.",
    ];
    const hardOnes = { href: withQuery(`${PAGES}/review/`, { ...filters(), needs: "expert" }) };
    showMessage(
      "Nothing is free just now",
      why.filter(Boolean).join(" "),
      hard > 0 && !filters().needs && h("a.button", hardOnes, "Look at the hard ones"),
    );
  } else if (Object.keys(filters()).length) {
    showMessage(
      "Nothing left under these filters",
      "There may be more without them.",
      link("review", "Clear filters", ".primary"),
    );
  } else {
    const [title, text] = done
      ? [
          "All done",
          `${count(done, "finding")} reviewed. Export the result, or look for faults that were missed.`,
        ]
      : ["No findings", "If you know of a fault, draw a box round it on the map."];
    showMessage(
      title,
      text,
      done > 0 && link("export", "Export", ".primary"),
      link("map", "Open the map"),
    );
  }
}
