"use strict";

// Browsers offer the clipboard only over HTTPS, and may refuse it. The lines are then left selected.
for (const button of document.querySelectorAll("button[data-copy]")) {
  const lines = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(lines);
    try {
      await navigator.clipboard.writeText(lines.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  });
}
