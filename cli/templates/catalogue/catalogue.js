// Starts what each page needs. A skill's words reach a page only as text nodes.

import { enableCommands } from "./catalogue-scripts/commands.js";
import { enableSearchKey } from "./catalogue-scripts/keyboard.js";

enableCommands();
enableSearchKey();
if (document.getElementById("cards")) {
  import("./catalogue-scripts/front.js").catch(() => {
    const count = document.getElementById("count");
    count?.append(". The script for searching could not be loaded, so reload this page.");
  });
}
