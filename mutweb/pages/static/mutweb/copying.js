// A button with `data-copy` copies the first <pre> or <code> of its `.copyable`.
document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const source = target.closest(".copyable").querySelector("pre, code");
  const label = (target.dataset.label ??= target.textContent);
  try {
    await navigator.clipboard.writeText(target.dataset.copy || source.textContent);
    target.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from a page that is not served over https.
    getSelection().selectAllChildren(source);
    target.textContent = "Selected: press Ctrl-C";
  }
  setTimeout(() => (target.textContent = label), 2000);
});
