package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	esbuild "github.com/evanw/esbuild/pkg/api"
)

const appPage = `<!doctype html>
<!-- Generated from assets/app, with the chart library of assets/vendor. Do not edit. -->
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tickside</title>
<style>%s</style>
</head>
<body><script type="module">%s</script></body>
</html>
`

// bundleApp makes the MCP App's one file.
func bundleApp(t *testing.T) string {
	return fmt.Sprintf(appPage, bundle(t, "app.css"), bundle(t, "main.js"))
}

// bundle returns a file with all that it imports. esbuild escapes whatever would end an inline element.
func bundle(t *testing.T, entry string) []byte {
	result := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{filepath.Join(repository, "internal/sidecar/ui/assets/app", entry)},
		Bundle:      true, Format: esbuild.FormatESModule, MinifyWhitespace: true,
		LegalComments: esbuild.LegalCommentsInline,
	})
	if len(result.Errors) > 0 {
		t.Fatal(esbuild.FormatMessages(result.Errors, esbuild.FormatMessagesOptions{}))
	}
	return result.OutputFiles[0].Contents
}
