"""The ag-comm command, the graph description, bags, reports and studies."""
