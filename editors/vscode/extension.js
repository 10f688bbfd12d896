// Starts `ucurve lsp` for .uc files and target files. The server ignores other TOML files.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("ucurve").get("command");
  client = new LanguageClient("ucurve", "ucurve", { command, args: ["lsp"] }, {
    documentSelector: [{ language: "ucurve" }, { scheme: "file", pattern: "**/*.toml" }],
    synchronize: {
      configurationSection: "ucurve",
      fileEvents: workspace.createFileSystemWatcher("**/*.{uc,toml}"),
    },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
