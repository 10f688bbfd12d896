// The Kummer core on the bench. A WRITE's values are the elements that it stored, read from data
// memory: cluster 0's (a, then b for CSWAP), then cluster 1's.

ucurve_core core (
    .clk(clk), .reset(reset), .start(start), .busy(busy),
    .host_address(host_address), .host_write(host_write), .host_in(host_in), .host_out(host_out)
);

// The core has no I/O of its own.
task feed(input [63:0] port, input [63:0] value);
    begin end
endtask

localparam ADDRESS = `UCURVE_DATA_ADDRESS_BITS, WORD = `UCURVE_WORD_BITS;

task show_element(input integer cluster, input [ADDRESS-1:0] low);
    reg [`UCURVE_ELEMENT_BITS-1:0] element;
    reg [ADDRESS-1:0]              address;
    integer                        i;
    begin
        address = low;
        for (i = 0; i < `UCURVE_ELEMENT_WORDS; i = i + 1) begin
            element[i*WORD +: WORD] = cluster == 0
                ? core.clusters[0].data.words[address]
                : core.clusters[`UCURVE_CLUSTERS-1].data.words[address];
            address = address + 1'b1;
        end
        $write(" %0h", element);
    end
endtask

// The datapath is a cycle behind, so memory shows an instruction's work two cycles after its last.
reg  [63:0]                             began = 64'd0;
wire                                    step_ended, step_wrote, step_swapped;
wire [63:0]                             step_began;
wire [`UCURVE_PROGRAM_ADDRESS_BITS-1:0] step_address;
wire [ADDRESS-1:0]                      step_a, step_b;

always @(posedge clk) if (core.sequencer.begins) began <= cycle;

ucurve_delay #(.BITS(3 + 64 + `UCURVE_PROGRAM_ADDRESS_BITS + 2 * ADDRESS), .CYCLES(2)) steps (
    .clk(clk),
    .in({
        busy && !reset && core.sequencer.ends, core.sequencer.is_write, core.sequencer.is_swap,
        core.sequencer.begins ? cycle : began, core.sequencer.pc, core.sequencer.a, core.sequencer.b
    }),
    .out({step_ended, step_wrote, step_swapped, step_began, step_address, step_a, step_b})
);

integer shown;
always @(posedge clk)
    if (tracing && step_ended) begin
        $write("step %0h %0h", step_began, step_address);
        for (shown = 0; shown < `UCURVE_CLUSTERS; shown = shown + 1) begin
            if (step_wrote) show_element(shown, step_a);
            if (step_wrote && step_swapped) show_element(shown, step_b);
        end
        $write("\n");
    end

// For the waves: the address of the instruction at work.
wire [`UCURVE_PROGRAM_ADDRESS_BITS-1:0] pc = core.sequencer.pc;
