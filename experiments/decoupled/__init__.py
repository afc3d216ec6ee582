"""The experiments of Binois, Branke, Fieldsend and Purshouse on decoupled designs, and ours."""
