package mcp

import (
	"encoding/json"

	"github.com/tickside/tickside/internal/sidecar/ui"
)

// MCP Apps: the page that shows a result inside a chat. A server with no session cannot recall whether a client
// declared the extension, so every client is offered the page, and those that cannot show it ignore it.

const appMIMEType = "text/html;profile=mcp-app"

// appResult is what the page draws. It travels in a result's _meta, which hosts keep from the model.
type appResult struct {
	Tool string          `json:"tool"`
	Data json.RawMessage `json:"data"`
}

// appMeta tells a host how to frame the page.
type appMeta struct {
	UI appFrame `json:"ui"`
}

type appFrame struct {
	CSP           appDomains `json:"csp"`
	PrefersBorder bool       `json:"prefersBorder"`
}

// appDomains are those that the page may reach.
type appDomains struct {
	Connect  []string `json:"connectDomains"`
	Resource []string `json:"resourceDomains"`
}

var withoutNetwork = &appMeta{appFrame{CSP: appDomains{[]string{}, []string{}}, PrefersBorder: true}}

func appResource() resource {
	return resource{
		URI: ui.AppURI(), Name: "app", MIMEType: appMIMEType, Meta: withoutNetwork,
		Description: "The page that shows charts and backtests in a chat. It is for the host, and holds no data.",
	}
}

// readApp needs no scope, as the page holds no data.
func readApp(x *exchange) resourceContents {
	contents := []resourceText{{x.params.uri, appMIMEType, ui.App, withoutNetwork}}
	return resourceContents{contents, x.cacheable(catalogTTL)}
}
