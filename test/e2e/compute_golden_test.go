package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
)

// testdata/compute holds replies on synthetic bars: wickworks 0.6.8's own, and
// one ("corrected") worked out from the formulas where wickworks is wrong.
func TestComputeMatchesRecordedReplies(t *testing.T) {
	t.Parallel()
	checkRecordedReplies(t, "testdata/compute/*.json.gz", 4)
}

func checkRecordedReplies(t *testing.T, pattern string, count int) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) < count {
		t.Fatalf("%s matches %d files, want %d", pattern, len(paths), count)
	}
	s := start(t, "MAX_BARS=5000", "serve")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			asked, want := readRecording(t, path)
			got := s.post(t, "/", asked).ok().at("")
			bars := asked["bars"].([]any)
			lastClose := dig(bars[len(bars)-1], "close").(float64)
			for name, value := range want {
				rule := tolerance{
					t, typeOfOutput(name, dig(asked["indicators"], name)), max(6, 5-math.Floor(math.Log10(lastClose))),
				}
				rule.compare(name, value, dig(got, name), 0)
			}
			result := s.post(t, "/mcp", toolCall(t, "compute", asked)).ok().at("result")
			text := decode(t, dig(result, "content.0.text").(string))
			if dig(result, "isError") != false || !reflect.DeepEqual(dig(result, "structuredContent"), got) ||
				!reflect.DeepEqual(text, got) {
				t.Error("MCP and REST differ")
			}
		})
	}
}

// readRecording asks for wickworks' sample deviation, which the replies have.
func readRecording(t *testing.T, path string) (asked, want object) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var recording struct{ Request, Response object }
	text, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(text).Decode(&recording)
	}
	if err != nil || len(recording.Response) < 4 {
		t.Fatalf("%d members: %v", len(recording.Response), err)
	}
	specs := recording.Request["indicators"].(object)
	for name, spec := range specs {
		if kind := typeOfOutput(name, spec); kind == "bbands" || kind == "squeeze" {
			if spec == true {
				specs[name] = object{}
			}
			specs[name].(object)["ddof"] = 1
		}
	}
	return recording.Request, recording.Response
}

func typeOfOutput(name string, spec any) string {
	if kind, ok := dig(spec, "type").(string); ok {
		return kind
	}
	return name
}

// tolerance compares one output with a recording.
type tolerance struct {
	t             *testing.T
	kind          string
	priceDecimals float64
}

var (
	roundedAsPrice = regexp.MustCompile(`^(levels .*|momentum .*\.macd\w+|liquidity .*\.Level)$`)
	roundedToSix   = regexp.MustCompile(`^(momentum|volume) `)
	roundedToThree = regexp.MustCompile(`\.distancePct$`)
	roundedToOne   = regexp.MustCompile(`Retracement%$`)
	wholeNumber    = regexp.MustCompile(`(\.(time|idx|candleIdx|End|Swept)|At|AsOf)$`)
)

// lastPlace is one unit in the last place of a rounded value, and otherwise 0.
func (c tolerance) lastPlace(path string) float64 {
	const slack = 1.0001 // two rounded floats are a hair more than a unit apart
	switch key := c.kind + " " + path; {
	case roundedAsPrice.MatchString(key):
		return slack * math.Pow(10, -c.priceDecimals)
	case roundedToSix.MatchString(key):
		return slack * 1e-6
	case roundedToThree.MatchString(key):
		return slack * 1e-3
	case roundedToOne.MatchString(key):
		return slack * 0.1
	}
	return 0
}

// compare allows extra members. seriesSize is the largest magnitude in the series that holds want.
func (c tolerance) compare(path string, want, got any, seriesSize float64) bool {
	same := reflect.TypeOf(want) == reflect.TypeOf(got)
	switch want := want.(type) {
	case object:
		members, _ := got.(object)
		for name, value := range want {
			if _, has := members[name]; !has {
				same = false
			} else if !c.compare(path+"."+name, value, members[name], 0) {
				return false
			}
		}
	case []any:
		items, _ := got.([]any)
		for _, value := range want {
			number, _ := value.(float64)
			seriesSize = max(seriesSize, math.Abs(number))
		}
		same = same && len(items) == len(want)
		for i := 0; same && i < len(want); i++ {
			if !c.compare(fmt.Sprint(path, ".", i), want[i], items[i], seriesSize) {
				return false
			}
		}
	case float64:
		number, _ := got.(float64)
		same = same && (number == want ||
			!wholeNumber.MatchString(path) &&
				math.Abs(number-want) <= max(1e-9*max(seriesSize, math.Abs(want)), c.lastPlace(path)))
	default:
		same = want == got
	}
	if !same {
		c.t.Errorf("%s: got %.300s, want %.300s", path, fmt.Sprint(got), fmt.Sprint(want))
	}
	return same
}
