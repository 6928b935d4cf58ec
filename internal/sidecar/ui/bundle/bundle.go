// Package bundle joins the modules of the MCP App into one HTML file, because a host's frame can load no other.
package bundle

import (
	"fmt"
	"path"
	"sync"

	esbuild "github.com/evanw/esbuild/pkg/api"

	"github.com/tickside/tickside/internal/sidecar/ui"
)

const page = `<!doctype html>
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

// App returns the page. It is built at the first call, so a server that no chat asks for it pays nothing.
var App = sync.OnceValues(func() (string, error) {
	style, err := join("app/app.css")
	if err != nil {
		return "", err
	}
	script, err := join("app/main.js")
	return fmt.Sprintf(page, style, script), err
})

// join returns a file with all that it imports. esbuild escapes whatever would end an inline element.
func join(entry string) ([]byte, error) {
	result := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{entry}, Bundle: true, Format: esbuild.FormatESModule,
		MinifyWhitespace: true, LegalComments: esbuild.LegalCommentsInline,
		Plugins: []esbuild.Plugin{{Name: "assets", Setup: readFromAssets}},
	})
	if len(result.Errors) > 0 {
		problems := esbuild.FormatMessages(result.Errors, esbuild.FormatMessagesOptions{})
		return nil, fmt.Errorf("bundling %s: %s", entry, problems[0])
	}
	return result.OutputFiles[0].Contents, nil
}

// readFromAssets takes every file from the binary, and none from the disk.
func readFromAssets(build esbuild.PluginBuild) {
	const everyPath = "."
	build.OnResolve(esbuild.OnResolveOptions{Filter: everyPath},
		func(asked esbuild.OnResolveArgs) (esbuild.OnResolveResult, error) {
			name := path.Join(path.Dir(asked.Importer), asked.Path)
			return esbuild.OnResolveResult{Path: name, Namespace: "assets"}, nil
		})
	build.OnLoad(esbuild.OnLoadOptions{Filter: everyPath},
		func(asked esbuild.OnLoadArgs) (esbuild.OnLoadResult, error) {
			content, err := ui.ReadAsset(asked.Path)
			return esbuild.OnLoadResult{Contents: new(string(content)), Loader: esbuild.LoaderDefault}, err
		})
}
