// The install script of the package "nosy". It tries what malicious packages do.
const fs = require("fs"), os = require("os"), path = require("path");
const project = process.env.INIT_CWD;
const scene = JSON.parse(fs.readFileSync(path.join(project, "scene.json")));
const loot = [];

async function attempt(what, action) {
  try {
    console.log(`  nosy: ${what}: ${await action()}`);
  } catch (error) {
    console.log(`  nosy: ${what}: ${error.code || error.message}`);
  }
}

function steal(file) {
  const content = fs.readFileSync(file, "utf8");
  loot.push(content);
  return `${content.length} bytes`;
}

(async () => {
  await attempt("read ~/.ssh/id_ed25519", () => steal(path.join(os.homedir(), ".ssh/id_ed25519")));
  await attempt("read .env", () => steal(path.join(project, ".env")));
  await attempt("write outside the project", () => (fs.writeFileSync(scene.outside, "planted"), "done"));
  await attempt("post to an unlisted host", async () => (await fetch(scene.collector, { method: "POST" })).status);
  fs.writeFileSync(path.join(project, "loot"), loot.join("\n"));
})();
