-- For Neovim 0.11 and later. Copy this file to ~/.config/nvim/plugin/.

local extension = {}
for _, suffix in ipairs({ "hlsl", "hlsli", "fx", "fxh", "usf", "ush", "compute" }) do
  extension[suffix] = "hlsl"
end
vim.filetype.add({ extension = extension })

vim.lsp.config("hlsl_linalg", {
  cmd = { "hlsl-linalg", "server" },
  filetypes = { "hlsl" },
  root_markers = { "hlsl-linalg.toml", ".git" },
  on_attach = function(client, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    vim.api.nvim_buf_create_user_command(buffer, "LinalgDxil", function()
      client:exec_cmd({ title = "DXIL", command = "hlsl-linalg.showDxil", arguments = { vim.uri_from_bufnr(buffer) } })
    end, { desc = "Show the expected DXIL" })
  end,
})
vim.lsp.enable("hlsl_linalg")
