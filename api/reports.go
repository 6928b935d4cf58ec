package api

import "time"

// The gateway keeps backtest reports, so that every sidecar serves them.
var (
	SaveReport = Operation[Report, ReportEntry]{
		Spec{
			Name:   "save_report",
			Title:  "Save a backtest report",
			Scope:  MarketData,
			Effect: Effect{Writes: true},
			Description: "Saves a report, replacing any with the same id. The oldest reports are deleted when " +
				"storage limits are reached.",
		},
	}
	GetReports = Operation[ReportsRequest, Reports]{Spec{
		Name: "get_reports", Title: "List backtest reports, or read one", Scope: MarketData,
		Description: "Lists the saved reports, newest first. With an id, returns that report and its text, or " +
			"not_found.",
	}}
)

// Limits on kept reports.
const (
	MaxReports      = 100
	MaxReportBytes  = 4 << 20
	MaxReportsBytes = 64 << 20 // all together
)

// Report is the input of save_report.
type Report struct {
	ID   string `json:"id" validate:"required,max=64"`
	Text string `json:"text" validate:"required" jsonschema:"The report as JSON. The gateway does not parse it."`
}

func (r *Report) check() *Error {
	if len(r.Text) > MaxReportBytes {
		return Errorf(TooLarge, "the report is above the limit of %d MiB", MaxReportBytes>>20).At("text")
	}
	return nil
}

// ReportsRequest is the input of get_reports.
type ReportsRequest struct {
	ID string `json:"id,omitempty"`
}

// Reports is the result of get_reports.
type Reports struct {
	Reports []ReportEntry `json:"reports"`
}

// ReportEntry is a kept report.
type ReportEntry struct {
	ID      string    `json:"id"`
	SavedAt time.Time `json:"savedAt"`
	Text    string    `json:"text,omitempty" jsonschema:"Present if the report was requested by id."`
}
