// Files that are dropped on the page, or chosen.

import { call } from "./api.js";
import { $, counted } from "./dom.js";
import { toast } from "./messages.js";
import { open, show, store, sync } from "./store.js";

async function upload(files) {
  const added = [], failures = [];
  for (const [index, file] of files.entries()) {
    toast("upload", `Adding ${file.name}`, { progress: (index + 0.1) / files.length });
    try {
      if (file.size > store.setup.max_upload) throw new Error(`larger than ${store.setup.max_upload / 1e6} MB`);
      await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Error("not a file that can be read")));
      added.push(await call("POST", `uploads?${new URLSearchParams({ name: file.name })}`, { body: file }));
    } catch (error) {
      failures.push(`${file.name}: ${error.message}`);
    }
  }
  const title = failures.length ? `Added ${added.length} of ${counted(files.length, "file")}` : `Added ${counted(added.length)}`;
  toast("upload", title, { lines: failures, failed: failures.length > 0 });
  if (!added.length) return;
  await sync();
  show({ filter: "all", search: ($("#search").value = "") });
  open(added[0].id);
}

const holdsFiles = (event) => event.dataTransfer.types.includes("Files");

document.ondragstart = (event) => event.preventDefault(); // a thumbnail would come back as an upload
document.ondragover = (event) => {
  event.preventDefault();
  $("#drop").hidden = !holdsFiles(event);
};
document.ondragleave = (event) => event.relatedTarget || ($("#drop").hidden = true);
document.ondrop = (event) => {
  event.preventDefault();
  $("#drop").hidden = true;
  if (event.dataTransfer.files.length) upload([...event.dataTransfer.files]);
};
$("#add").onclick = () => $("#files").click();
$("#files").onchange = ({ target }) => {
  if (target.files.length) upload([...target.files]);
  target.value = "";
};
