package tools

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/chart"
)

func (c *Catalog) renderChart(computer *compute.Service) func(context.Context, []byte) (*memory.Buffer, error) {
	return func(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
		request, err := jsonbind.Decode[api.ChartRequest](arguments, nil)
		if err != nil {
			return nil, err
		}
		look := chart.Options{
			Width:  request.Width,
			Height: chart.DefaultHeight(request.Indicators),
			Theme:  request.Theme,
		}
		if request.Height != nil {
			look.Height = *request.Height
		}
		if workspace, err := client.Call(
			ctx,
			c.options.Gateway,
			api.GetWorkspace,
			&api.WorkspaceQuery{Symbol: request.Symbol},
		); err == nil {
			look.Drawings = workspace.Drawings
		} else {
			look.Warnings = []string{"Drawings could not be read (" + string(api.AsError(err).Code) + ")"}
		}
		query := api.ClosedBarsRequest{
			Symbol:    request.Symbol,
			Timeframe: request.Timeframe,
			End:       request.End,
			Limit:     barsToFetch(request, look.Drawings),
			Adjust:    request.Adjust,
		}
		asked := compute.ViewRequest{
			Query:      query,
			Outputs:    request.Indicators,
			Last:       request.Bars,
			ExtraBytes: look.Bytes(),
		}
		return computer.Show(ctx, asked, func(view *compute.View) (*memory.Buffer, error) {
			rendered, err := chart.Render(view, look)
			if err != nil {
				return nil, err
			}
			reply := &memory.Buffer{Bytes: rendered.PNG, ImageType: api.PNG, Caption: rendered.Caption}
			if api.CallerOf(ctx).IsModel() {
				reply.AppData, err = sceneIfItFits(rendered)
			}
			return reply, err
		})
	}
}

// sceneIfItFits is nil for a chart with so many values that a host might refuse the whole result, as Claude
// does near 150,000 characters. The chat then shows the PNG.
func sceneIfItFits(rendered chart.Rendered) ([]byte, error) {
	const mostCharacters = 140_000
	scene, err := json.Marshal(rendered.Scene)
	if len(scene)+base64.StdEncoding.EncodedLen(len(rendered.PNG))+len(rendered.Caption) > mostCharacters {
		return nil, err
	}
	return scene, err
}

// barsToFetch reaches back to where the trend lines begin: a line's slope
// depends on how many bars lie between its ends, which closed hours make fewer.
func barsToFetch(request *api.ChartRequest, drawings []api.Drawing) int {
	const most = 5000
	end, bars := min(time.Now().Unix(), request.End.Last()), int64(request.Bars)
	for _, d := range drawings {
		if d.Kind == api.TrendLineDrawing && d.Time != nil && d.Time2 != nil {
			bars = max(bars, (end-min(d.Time.First(), d.Time2.First()))/request.Timeframe.Nominal()+2)
		}
	}
	return int(min(bars, most))
}
