// Puts the netlist of a bitstream into the bench of `ucurve rtl`, in the place of the core.
chip chip (
    .clk(clk), .reset(reset), .start(start), .busy(busy),
    .host_address(host_address), .host_write(host_write), .host_in(host_in), .host_out(host_out)
);

task feed(input [63:0] port, input [63:0] value);
    $fatal(1, "top.v has no input stream");
endtask
