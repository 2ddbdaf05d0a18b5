"""Any answer as terminal text, HTML, Markdown, slides or a spreadsheet."""
