package openapi

import (
	"bytes"
	"net/http"
	"regexp"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/internal/platform/httpserver"
)

// plainOrigin is safe in a page and in a shell command. It comes from headers, which can hold anything.
var plainOrigin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https?://[\w.:\[\]-]{1,260}$`) })

// Mount serves /openapi.json and /docs. The contract is built when first asked for.
func Mount(router *echo.Echo, build func() Contract) {
	contract := sync.OnceValue(build)
	encoded := sync.OnceValues(func() ([]byte, error) { return contract().JSON() })
	rendered := sync.OnceValues(func() ([]byte, error) { return contract().html() })
	router.GET("/openapi.json", func(c echo.Context) error {
		document, err := encoded()
		if err == nil {
			httpserver.Write(c.Response(), http.StatusOK, document)
		}
		return err
	})
	router.GET("/docs", func(c echo.Context) error {
		page, err := rendered()
		if err != nil {
			return err
		}
		origin := c.Scheme() + "://" + c.Request().Host
		if !plainOrigin().MatchString(origin) {
			origin = "$URL"
		}
		c.Response().Header().Set("Content-Security-Policy", pagePolicy())
		c.Response().Header().Set("Cache-Control", "no-store") // it quotes the request
		return c.HTMLBlob(http.StatusOK, bytes.ReplaceAll(page, []byte(originMark), []byte(origin)))
	})
}
