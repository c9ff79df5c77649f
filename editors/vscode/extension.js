const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async (context) => {
  const command = workspace.getConfiguration("budwood").get("path");
  const watcher = workspace.createFileSystemWatcher("**/*.{dm,csv,tsv,json,jsonl,db}");
  context.subscriptions.push(watcher);
  client = new LanguageClient(
    "budwood",
    "Budwood",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "budwood" })),
      synchronize: { fileEvents: watcher },
    },
  );
  await client.start();
};

exports.deactivate = () => client?.stop();
