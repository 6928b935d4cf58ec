package tools

import (
	_ "embed"
	"strings"
)

//go:embed instructions.txt
var instructionsFile string

// Instructions tell a model how to use the catalog as a whole. Assistants cut them at 2 KB.
var Instructions = strings.TrimSuffix(instructionsFile, "\n")
