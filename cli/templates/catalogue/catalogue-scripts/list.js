// Loading a list of skills, a part at a time, so that the page works before all have come.

/**
 * A line of a list.
 * @typedef {object} Skill
 * @property {string} name
 * @property {string} version
 * @property {string} description
 * @property {string[]} tags
 * @property {string} published
 * @property {string[]} needs
 * @property {string} [origin]
 * @property {boolean} [bundle]
 * @property {boolean} [blocked] whether this version cannot be installed
 * @property {{reason: string}} [deprecated]
 * @property {{status: string, reason: string | null}} [withdrawn]
 */

/** So many skills are taken in before the page gets to answer a key. */
const BATCH = 100;

/**
 * Fails with an error whose message is the cause, for the reader.
 * @param {string} file
 * @param {(skills: Skill[]) => void} add
 */
export async function loadList(file, add) {
  const response = await fetch(file, { cache: "no-cache" }).catch(() => {
    throw new Error("the server could not be reached, or it wants you to sign in");
  });
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reader.read().catch(() => {
      throw new Error("the connection broke off");
    });
    const lines = (unfinished + (value ?? "\n")).split("\n");
    unfinished = lines.pop() ?? "";
    for (let start = 0; start < lines.length; start += BATCH) {
      const batch = lines.slice(start, start + BATCH).filter((line) => line.trim());
      add(batch.map(parse));
      await nextTask();
    }
    if (done) return;
  }
}

/**
 * @param {string} line
 * @returns {Skill}
 */
function parse(line) {
  try {
    const skill = { description: "", tags: [], needs: [], published: "", ...JSON.parse(line) };
    if (typeof skill.name === "string") return skill;
  } catch {
    // It is reported below.
  }
  throw new Error("it is damaged, or the server sent something else in its place");
}

/**
 * A timer would do, but in a tab that is not in front it waits a second.
 * @returns {Promise<unknown>}
 */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
}
