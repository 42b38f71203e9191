package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/image"
	"asb/internal/plan"
	"asb/internal/planner"
)

// Build returns the image that the settings name, and what was asked for. It makes the image if it
// is not in the cache, or if fresh is set; a dry run gets nil instead.
func (l *Launch) Build(fresh bool) (*image.Image, config.Image, error) {
	err := l.prepare(nil)
	switch {
	case err != nil:
	case l.Platform != plan.Linux:
		err = errors.New("images need Linux")
	case l.settings.Image.Base == "":
		err = hint.With(errors.New("no image is set"), "name one with --image, ASB_IMAGE or image.base")
	}
	if err != nil {
		return nil, config.Image{}, err
	}
	img, err := l.obtainImage(fresh)
	return img, l.settings.Image, err
}

// imageRoot returns the root for l's image, which stays in the cache for as long as asb runs.
func (l *Launch) imageRoot() (plan.Root, error) {
	if l.Platform != plan.Linux {
		return plan.Root{}, nil // the planner refuses the setting
	}
	img, err := l.obtainImage(false)
	if err != nil {
		return plan.Root{}, err
	}
	if img == nil {
		img = &image.Image{Root: filepath.Join(l.State.Images(), "not-built-yet")}
	}
	return plan.Root{Source: img.Root, Env: img.Env, Writable: !l.settings.Image.ReadOnly}, nil
}

func (l *Launch) obtainImage(fresh bool) (*image.Image, error) {
	req := image.Request{
		Base: l.settings.Image.Base, Setup: l.settings.Image.Setup, Fresh: fresh,
		Writable: l.facts.Writable, Run: l.runStep, Progress: l.User.Notice,
	}
	if img, err := image.Find(l.State, req); img != nil || err != nil || l.DryRun {
		return img, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return image.Prepare(ctx, l.State, req)
}

// runStep runs one set-up step as root, in a sandbox that can write img and sees nothing else.
func (l *Launch) runStep(img *image.Image, script string) error {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	step := New(l.User)
	step.State, step.Project, step.settings = l.State, l.Project, planner.StepSettings(l.settings)
	step.Streams = [3]*os.File{nothing, os.Stderr, os.Stderr}
	step.request.Root = plan.Root{Source: img.Root, Env: img.Env, Building: true}
	if err := step.gather([]string{"/bin/sh", "-c", script}); err != nil {
		return err
	}
	p, err := step.plan()
	if err != nil {
		return err
	}
	step.warm()
	outcome, err := step.execute(p, false)
	l.User.ShowOutcome(outcome)
	if err == nil && outcome.Status != 0 {
		err = fmt.Errorf("failed (exit %d)", outcome.Status)
	}
	return err
}
