package tools

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/prompts"
	"github.com/tickside/tickside/internal/sidecar/analysis"
)

func (c *Catalog) addAnalysis(computer *compute.Service) {
	studies := &analysis.Service{Gateway: c.options.Gateway, Compute: computer, Permit: c.permit, Now: time.Now}
	c.Add(
		Define(api.AnalyzeStock, studies.Analyse),
		Define(api.GatherMarketData, studies.Technicals),
		Define(api.GatherAllAnalysisData, studies.GatherAll),
	)
	if c.options.Gateway == nil { // every task needs its tools
		return
	}
	for _, task := range prompts.Tasks {
		prompt := Prompt{Name: task.Name, Title: task.Title, Description: task.Description, Scope: task.Scope, Render: task.Render}
		for _, argument := range task.Arguments {
			prompt.Arguments = append(prompt.Arguments, PromptArgument{Name: argument.Name, Description: argument.Description, Required: argument.Required})
		}
		c.AddPrompt(prompt)
	}
}
