// Package ui serves the workspace page. The page holds no data: it is a client of the tools.
package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/openapi"
)

// The vendor folder must stay flat: a module's zip leaves out its subfolders.
//
//go:embed assets/*.html assets/*.js assets/*.svg assets/*/*.css assets/*/*.js assets/vendor/*.txt
var assets embed.FS

// policy allows only our own files. Trusted types make the browser refuse any string as markup,
// and no other site may frame the button that approves orders.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

// mediaTypes does not depend on the system's table, which on Windows can call a script plain text.
var mediaTypes = map[string]string{
	".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".txt": "text/plain",
}

// Mount adds the page's routes.
func Mount(router *echo.Echo) {
	for _, page := range []string{"/ui", "/ui/"} {
		router.GET(page, func(c echo.Context) error { return serve(c, "index.html") })
	}
	router.GET("/ui/:file", func(c echo.Context) error { return serve(c, c.Param("file")) })
}

func serve(c echo.Context, name string) error {
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		return echo.ErrNotFound
	}
	header := c.Response().Header()
	header.Set("Content-Type", mediaTypes[path.Ext(name)]+"; charset=utf-8")
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(c.Response(), c.Request(), name, time.Time{}, bytes.NewReader(content))
	return nil
}

// Routes describes what Mount adds.
func Routes() []openapi.Route {
	return []openapi.Route{{
		Method: http.MethodGet, Path: "/ui", Open: true, Text: echo.MIMETextHTML,
		Spec: api.Spec{
			Name: "get_ui", Title: "Open the workspace",
			Description: "Charts, orders and approvals, as a page that calls the tools with the key it is given.",
		},
	}, {
		Method: http.MethodGet, Path: "/ui/", Open: true, Text: echo.MIMETextHTML,
		Spec: api.Spec{Name: "get_ui_slash", Title: "The same as /ui", Description: "The same page."},
	}, {
		Method: http.MethodGet, Path: "/ui/{file}", Open: true, Text: "*/*",
		Parameters: []openapi.Parameter{{Name: "file", In: "path", Description: "The file's name."}},
		Spec: api.Spec{
			Name: "get_ui_file", Title: "Get a file of the workspace",
			Description: "A script, style sheet or icon of the page.",
		},
	}}
}
