package ui

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"regexp"
	"sync"
)

// ReadAsset returns one of the page's files, by a path such as chart/chart.js.
func ReadAsset(name string) ([]byte, error) { return assets.ReadFile("assets/" + name) }

// AppURI names the MCP App, which is made from the page's files. Hosts cache by URI, so it has their hash.
var AppURI = sync.OnceValue(func() string {
	hash := sha256.New()
	// The files are in the binary, so nothing here can fail.
	_ = fs.WalkDir(assets, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := assets.ReadFile(name)
		hash.Write(content)
		return nil
	})
	return fmt.Sprintf("ui://tickside/%.4x.html", hash.Sum(nil))
})

// IsAppURI accepts any version's hash, because a host may keep a list of tools, or a chat, across an upgrade.
func IsAppURI(uri string) bool { return appURIs.MatchString(uri) }

var appURIs = regexp.MustCompile(`^ui://tickside/[0-9a-f]{8}\.html$`)
