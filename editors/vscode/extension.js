const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async () => {
  const command = workspace.getConfiguration("budwood").get("path");
  client = new LanguageClient(
    "budwood",
    "Budwood",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "budwood" })),
    },
  );
  await client.start();
};

exports.deactivate = () => client?.stop();
