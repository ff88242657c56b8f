# Each line of the output is a feature that leans on the collector, and whether it worked.
require "weak_ref"

def report(name, worked)
  puts "#{name} #{worked ? "ok" : "FAILED"}"
end

def churn
  5000.times { |i| Array.new(i % 9, i.to_s) }
end

sums = Channel(Int32).new
50.times do
  spawn do
    numbers = (1..200).map(&.to_s)
    3.times { churn; Fiber.yield }
    sums.send numbers.sum(&.to_i)
  end
end
report "fibers", Array.new(50) { sums.receive }.all?(20100)

class Resource
  class_property finalized = 0
  @myself : Resource?

  def initialize
    @myself = self
  end

  def finalize
    Resource.finalized += 1
  end
end

kept = Array.new(100) { Resource.new }
live = kept.map { |resource| WeakRef.new(resource) }
dead = Array.new(100) { WeakRef.new(Resource.new) }
2.times { GC.collect; churn }
report "weak-references", live.map(&.value) == kept && dead.count(&.value) < 50
report "finalizers", (51..100).includes?(Resource.finalized)
report "child-process", `echo child` == "child\n"
