package rest

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/munnerz/goautoneg"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/sidecar/render"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// These headers carry what a CSV body has no place for.
const (
	warningHeader    = "X-Tickside-Warning"
	nextCursorHeader = "X-Tickside-Next-Cursor"
	cursorHeader     = "X-Tickside-Cursor"
)

// Proxies refuse a reply whose headers pass 4 KiB.
const maxWarningBytes, maxAllWarningBytes = 800, 2500

// prefersCSV reports whether a request names text/csv, and ranks JSON no higher.
func prefersCSV(request *http.Request) bool {
	accept := strings.ToLower(strings.Join(request.Header.Values(echo.HeaderAccept), ","))
	quality := map[string]float64{}
	for _, clause := range goautoneg.ParseAccept(accept) {
		quality[clause.Type+"/"+clause.SubType] = clause.Q
	}
	return quality["text/csv"] > 0 && quality["text/csv"] >= quality[echo.MIMEApplicationJSON]
}

func (r routes) callForCSV(tool *tools.Tool, name string) bodyHandler {
	return func(ctx context.Context, c echo.Context, arguments []byte) error {
		if tool.ImageType != "" {
			return api.Errorf(api.Unsupported, "%s gives an image, not a table; leave out Accept: text/csv", tool.Name)
		}
		caller := api.CallerOf(ctx)
		caller.WantsCSV = true
		result, err := r.Catalog.Call(api.WithCaller(ctx, caller), name, arguments)
		if err != nil {
			return err
		}
		defer result.Release()
		table, err := render.NewCSV(result.Bytes, tool.OutputSchema())
		if err != nil {
			return err
		}
		header := c.Response().Header()
		addWarnings(header, table.Warnings)
		for name, cursor := range map[string]string{nextCursorHeader: table.NextCursor, cursorHeader: table.Cursor} {
			if cursor != "" {
				header.Set(name, cursor)
			}
		}
		httpserver.Begin(c.Response(), http.StatusOK, "text/csv; charset=utf-8")
		_ = table.Write(c.Response()) // it fails only if the client has gone
		return nil
	}
}

// addWarnings writes each as a quoted string in ASCII, so that a client that joins headers can tell them apart.
func addWarnings(header http.Header, warnings []string) {
	size := 0
	for i, warning := range warnings {
		if len(warning) > maxWarningBytes {
			warning = strings.ToValidUTF8(warning[:maxWarningBytes], "") + "... (ask for JSON to read the rest)"
		}
		quoted := strconv.QuoteToASCII(warning)
		size += len(warningHeader) + len(quoted)
		if size > maxAllWarningBytes {
			header.Add(warningHeader, fmt.Sprintf(`"%d more warnings; ask for JSON to read them."`, len(warnings)-i))
			return
		}
		header.Add(warningHeader, quoted)
	}
}
