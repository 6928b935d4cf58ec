package barfile

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

func TestTimeframe(t *testing.T) {
	for name, c := range map[string]struct {
		unit int64
		gaps string
		want string
	}{
		"one bar":                {api.Day, "", ""},
		"two bars, minutes":      {api.Minute, "5", "5m"},
		"two bars, a weekend":    {api.Day, "3", "1D"},
		"two bars, a week":       {api.Day, "7", "1W"},
		"two bars, February":     {api.Day, "28", "1M"},
		"two bars, overnight":    {api.Minute, "1050", ""},
		"holidays":               {api.Day, "1 4 1 2 3 1", "1D"},
		"thinly traded days":     {api.Day, "2 5 3 9 1 6", "1D"},
		"daylight saving":        {api.Hour, "24 71 24 23 25", "1D"},
		"bar in progress":        {api.Minute, "1440 1440 4320 312", "1D"},
		"three days":             {api.Day, "3 3 3 3", "3D"},
		"weeks after holidays":   {api.Day, "7 8 6 7 14", "1W"},
		"partial first week":     {api.Day, "3 7 7 7", "1W"},
		"first trading days":     {api.Day, "30 29 31 30 33 28", "1M"},
		"partial last month":     {api.Day, "31 30 31 12", "1M"},
		"quarters":               {api.Day, "91 91 92", "3mo"},
		"years":                  {api.Day, "365 366", "1Y"},
		"sparse minutes":         {api.Minute, "2 2 3 7 2 5 11", "1m"},
		"sparse five minutes":    {api.Minute, "10 15 10 25", "5m"},
		"overnight":              {api.Minute, "60 60 1110 60", "1h"},
		"short opening bar":      {api.Minute, "30 60 60 60 1230 30 60 60 60", "1h"},
		"lunch break":            {api.Minute, "60 60 90 60 60 1110 60 60 90", "1h"},
		"two bars a session":     {api.Hour, "4 20 4 20 4 68", "4h"},
		"four hours, clock move": {api.Hour, "4 4 4 3 4 4", "4h"},
		"twelve hours":           {api.Hour, "12 12 12", "12h"},
		"seconds":                {1, "1 1 2 1", "1s"},
		"ticks":                  {1, "3 17 1 42 8 5", ""},
	} {
		t.Run(name, func(t *testing.T) {
			times := []int64{1704153600}
			for text := range strings.FieldsSeq(c.gaps) {
				gap, _ := strconv.ParseInt(text, 10, 64)
				times = append(times, times[len(times)-1]+gap*c.unit)
			}
			want, _ := api.ParseTimeframe(c.want) // zero for ""
			if got := timeframeOf(times); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}
