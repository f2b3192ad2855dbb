// A project's name, second review, members, invitations and backgrounds.

import { acting, actionButton, onSubmit, report } from "../lib/actions.js";
import { P, get, patch, post, remove } from "../lib/api.js";
import { $, $$, badge, h } from "../lib/dom.js";
import { count, when, words } from "../lib/format.js";
import { managedList } from "../lib/managed-list.js";
import { showSecret } from "../lib/secret.js";
import { toast } from "../lib/toast.js";

let project = await get(P);

const switches = $$("#general [data-kind]");
const isOn = ({ dataset, value }) => project.settings[dataset.kind][value];
const { second_share: share } = $("#second").elements;
for (const each of switches) each.checked = isOn(each);
share.value = +(project.settings.review.second_share * 100).toFixed(2);

onSubmit($("#general"), async ({ name }) => {
  const changed = switches.filter((each) => each.checked !== isOn(each));
  const settings = {};
  for (const { dataset, value, checked } of changed) (settings[dataset.kind] ??= {})[value] = checked;
  project = await patch(P, { name, settings });
  $(".project-name").textContent = project.name;
  const rerun = project.map && changed.length > 0;
  if (rerun) await post(`${P}/runs`);
  toast(rerun ? "Saved. Looking for faults again with the new settings." : "Saved.");
});

onSubmit($("#second"), async () => {
  await patch(P, { settings: { review: { second_share: share.value / 100 } } });
  toast(+share.value ? `Saved. ${share.value}% of findings get a second review.` : "Saved.");
});

async function resetPassword({ id, username }) {
  const { link } = await post(`${P}/members/${id}/reset`);
  showSecret($("#reset"), `Send this to ${username}. It works once, within three days.`, link);
}

function roleMenu(member) {
  const menu = $("#new-member [name=role]").cloneNode(true);
  menu.ariaLabel = `Role of ${member.username}`;
  menu.value = member.role;
  menu.addEventListener("change", async () => {
    try {
      member = await patch(`${P}/members/${member.id}`, { role: menu.value });
      toast(`Saved the role of ${member.username}.`);
    } catch (error) {
      menu.value = member.role;
      report(error);
    }
  });
  return menu;
}

$("#delete").onclick = acting(
  () => remove(P).then(() => location.assign("/")),
  "Delete this project with its map, files and decisions? This cannot be undone.",
);

await Promise.all([
  managedList({
    path: `${P}/members`,
    table: $("#members"),
    form: $("#new-member"),
    cells: (member) => [
      member.username,
      roleMenu(member),
      actionButton("Reset password", () => resetPassword(member)),
    ],
    question: ({ username }) => `Remove ${username} from this project? Their decisions stay.`,
  }),
  managedList({
    path: `${P}/invitations`,
    table: $("#invitations"),
    form: $("#new-invitation"),
    cells: ({ note, role, places, expires }) => [
      note || "Invitation",
      badge(words(role)),
      `${count(places, "use")} left`,
      ["Until ", when(expires)],
    ],
    question: () => "Withdraw this invitation? Those who have joined stay.",
    onAdded: ({ link }) =>
      showSecret($("#invitation"), "Send this link; it is shown only once", link),
  }),
  managedList({
    path: `${P}/backgrounds`,
    table: $("#backgrounds"),
    form: $("#new-background"),
    cells: ({ name, type, url }) => [
      name,
      type === "imagery" ? "Uploaded imagery" : h("code", {}, url),
    ],
    question: ({ name }) => `Remove the background “${name}”?`,
  }),
]);
for (const form of $$("form[inert]")) form.inert = false;
