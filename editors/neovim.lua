-- For Neovim 0.11 or later. Put these lines in init.lua.
vim.filetype.add({ extension = { uc = "ucurve" } })
vim.lsp.config("ucurve", {
  cmd = { "ucurve", "lsp" },
  filetypes = { "ucurve", "toml" },
  root_markers = { "ucurve.toml", ".git" },
  on_attach = function(_, buffer)
    vim.api.nvim_create_autocmd({ "BufEnter", "CursorHold", "InsertLeave" }, {
      buffer = buffer,
      callback = function() vim.lsp.codelens.refresh({ bufnr = buffer }) end,
    })
  end,
})
vim.lsp.enable("ucurve")
