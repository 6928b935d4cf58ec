package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/userdata/reports"
)

func newShelf(t *testing.T) *reports.Store {
	shelf := &reports.Store{Store: store.New(t.TempDir()), Now: time.Now}
	t.Cleanup(func() { shelf.Store.Close() })
	return shelf
}

func save(t *testing.T, shelf *reports.Store, number int, text string) {
	t.Helper()
	if _, err := shelf.Save(t.Context(), &api.Report{ID: fmt.Sprint(number), Text: text}); err != nil {
		t.Fatal(err)
	}
}

func kept(t *testing.T, shelf *reports.Store, id string) []api.ReportEntry {
	t.Helper()
	found, err := shelf.Get(t.Context(), &api.ReportsRequest{ID: id})
	if err != nil {
		t.Fatal(err)
	}
	return found.Reports
}

func TestOnlyTheNewestAreKeptAndARerunCountsAsNew(t *testing.T) {
	t.Parallel()
	shelf := newShelf(t)
	if len(kept(t, shelf, "")) != 0 || shelf.Store.Exists() {
		t.Error("listing an empty shelf found a report, or made a database")
	}
	for number := range api.MaxReports {
		save(t, shelf, number, "{}")
	}
	const text = `{"name":"a \"b\" é <c>"}`
	save(t, shelf, 0, text)
	save(t, shelf, api.MaxReports, "{}")
	if all := kept(t, shelf, ""); len(all) != api.MaxReports || all[1].ID != "0" || all[1].Text != "" ||
		all[len(all)-1].ID != "2" {
		t.Errorf("kept %v", all)
	}
	if got := kept(t, shelf, "0")[0].Text; got != text {
		t.Errorf("read back %s", got)
	}
	if _, err := shelf.Get(t.Context(), &api.ReportsRequest{ID: "1"}); !api.HasCode(err, api.NotFound) {
		t.Errorf("a dropped report gave %v", err)
	}
}

func TestLargeReportsAreBoundedInBytes(t *testing.T) {
	t.Parallel()
	const fit = api.MaxReportsBytes / api.MaxReportBytes
	shelf, text := newShelf(t), strings.Repeat("x", api.MaxReportBytes)
	for number := range fit + 1 {
		save(t, shelf, number, text)
	}
	if all := kept(t, shelf, ""); len(all) != fit || all[fit-1].ID != "1" {
		t.Errorf("kept %v", all)
	}
}
