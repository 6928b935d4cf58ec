package ui

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"regexp"
	"sync"
)

// App is the MCP App as one HTML file, because a host's frame can load no other. A test generates it from assets/app.
// Joining the files at run time would put a bundler in the binary, and add 3 MiB to an idle server.
//
//go:embed app.generated.html
var App string

// AppURI names App. Hosts cache by URI, so it has the page's hash.
var AppURI = sync.OnceValue(func() string {
	return fmt.Sprintf("ui://tickside/%.4x.html", sha256.Sum256([]byte(App)))
})

// IsAppURI accepts any version's hash, because a host may keep a list of tools, or a chat, across an upgrade.
func IsAppURI(uri string) bool { return appURIs.MatchString(uri) }

var appURIs = regexp.MustCompile(`^ui://tickside/[0-9a-f]{8}\.html$`)
