package e2e

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

// The rules' own tests feed them made-up series, so this one checks their names against real scrapes.
func TestAlertRulesAndDocsNameRealMetrics(t *testing.T) {
	t.Parallel()
	sidecar, gateway := composeUp(t, t.TempDir(), nil)
	key := sidecar.exec(t, "tickside", "keys", "create", "agent")
	demoQuoteAnswers(t, sidecar.server, key, http.StatusOK)
	demoQuoteAnswers(t, sidecar.server, "", http.StatusUnauthorized)
	sidecar.tool(t, "get_history", `{"symbol":"NONE","frequency":"1D"}`, "X-API-Key", key).fails(http.StatusNotFound,
		"unknown_symbol")

	var scraped string
	for _, job := range decodeYAML[object](t,
		repositoryFile(t, "deploy/prometheus/prometheus.yml"))["scrape_configs"].([]any) {
		target := dig(job, "static_configs.0.targets.0").(string)
		role, port, _ := strings.Cut(target, ":")
		contains(t, strings.Join(composeServices(t, nil)[role].Command, " "), "0.0.0.0:"+port)
		scraped += map[string]*container{"sidecar": sidecar, "gateway": gateway}[role].get(t, "/metrics", "Host",
			target).ok().body
	}

	rules, page := repositoryFile(t, "deploy/prometheus/alerts.yml"), repositoryFile(t, "docs/deployment.md")
	selectors := regexp.MustCompile(`(tickside_[a-z_]+)(\{.*?\})?`).FindAllStringSubmatch(rules, -1)
	if len(selectors) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, selector := range selectors {
		series := strings.Join(regexp.MustCompile(`(?m)^`+selector[1]+`[{ ].*`).FindAllString(scraped, -1), "\n")
		contains(t, series, selector[1])
		for _, matcher := range regexp.MustCompile(`(\w+)=~?"(.*?)"`).FindAllStringSubmatch(selector[2], -1) {
			if matcher[1] != "code" {
				contains(t, series, matcher[0])
				continue
			}
			contains(t, series, `code="`)
			for code := range strings.SplitSeq(matcher[2], "|") {
				// An unknown code counts as a 500, as only internal should.
				if status := api.Code(code).Status(); status < 500 ||
					(status == http.StatusInternalServerError) != (code == "internal") {
					t.Errorf("%s is not the code of a fault of ours", code)
				}
			}
		}
	}
	// Between two buckets a quantile is only a guess.
	slow, _ := strconv.ParseFloat(regexp.MustCompile(`histogram_quantile.* > ([\d.]+)`).FindStringSubmatch(rules)[1],
		64)
	contains(t, scraped, `le="`+strconv.FormatFloat(slow, 'g', -1, 64)+`"`)

	for _, name := range regexp.MustCompile(`# TYPE (tickside_\w+)`).FindAllStringSubmatch(scraped, -1) {
		contains(t, page, "`"+name[1]+"`")
	}
	for _, name := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		contains(t, page, "`"+name[1]+"`")
	}
}
