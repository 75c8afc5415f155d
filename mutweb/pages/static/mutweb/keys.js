// Review by keyboard. `templates/run/keys.html` lists the keys.
(() => {
  const help = document.getElementById("keys");
  const enabled = help.querySelector("input");
  let current = null;
  let lastVoted = null;

  // Folded files count as stops, so that their comments are not passed over.
  const stops = () => [...document.querySelectorAll(".card, details.commented:not([open])")].filter((each) => each.checkVisibility());

  function mark(card) {
    current?.classList.remove("current");
    current = card;
    card.classList.add("current");
  }

  function go(card) {
    if (!card) return;
    mark(card);
    card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "center" });
  }

  function move(step) {
    const all = stops();
    const target = all[all.includes(current) ? all.indexOf(current) + step : 0];
    if (!target?.matches("details")) return go(target);
    const enter = () => go([...target.querySelectorAll(".card")].at(step > 0 ? 0 : -1));
    target.open = true;
    if (target.querySelector(".card")) enter();
    else target.addEventListener("htmx:afterSettle", enter, { once: true });
  }

  const press = (card, vote) => card?.querySelector(`button[value="${vote}"]:not(.unseen)`)?.click();
  const actions = {
    j: () => move(1),
    k: () => move(-1),
    f: () => press(current, "please_fix"),
    n: () => press(current, "not_useful"),
    u: () => press(current?.querySelector('[value="undo"]') ? current : lastVoted, "undo"),
    "?": () => help.showModal(),
  };

  enabled.checked = !localStorage.getItem("mutweb-keys-off");
  enabled.addEventListener("change", () => localStorage.setItem("mutweb-keys-off", enabled.checked ? "" : "1"));
  document.getElementById("show-keys").addEventListener("click", actions["?"]);
  document.addEventListener("focusin", ({ target }) => target.closest(".card") && mark(target.closest(".card")));
  document.addEventListener("submit", ({ target }) => (lastVoted = target.closest(".card") ?? lastVoted), true);
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, textarea, select");
    if (isTyping || help.open || !enabled.checked || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions[event.key.toLowerCase()];
    if (action) event.preventDefault();
    action?.();
  });
})();
