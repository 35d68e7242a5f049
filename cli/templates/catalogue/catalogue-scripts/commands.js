// The commands on a page: the site's own address in them, and their copy buttons.

const LABEL_MS = 1500;

export function enableCommands() {
  const site = new URL(document.body.dataset.top || ".", location.href);
  const address = shellWord(`sparse+${site.origin}${site.pathname}`);
  for (const place of document.querySelectorAll(".address")) place.textContent = address;
  for (const button of document.querySelectorAll(".command button")) {
    button.addEventListener("click", () => copy(button));
  }
}

/**
 * @param {string} text
 * @returns {string} the text, in quotes if a shell would take some of it for its own
 */
function shellWord(text) {
  if (/^[\w+:/.%@=,~-]*$/.test(text)) return text;
  return `'${text.replaceAll("'", "%27")}'`;
}

/** @param {Element} button */
async function copy(button) {
  const code = button.previousElementSibling;
  if (!code) return;
  getSelection()?.selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Without HTTPS or permission there is no clipboard, and the selection has to do.
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), LABEL_MS);
}
